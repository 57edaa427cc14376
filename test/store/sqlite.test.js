import assert from 'node:assert/strict';
import { existsSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { test } from 'node:test';
import { unlessMissing } from '../../src/base/private-files.ts';
import { openDatabase } from '../../src/store/sqlite.ts';
import { User } from '../support/cli.js';

const ON_LINUX = { skip: !existsSync('/proc/self/fd') && 'needs /proc' };

const openFiles = () =>
  readdirSync('/proc/self/fd').map((fd) => unlessMissing(() => readlinkSync(`/proc/self/fd/${fd}`)));

test('closing a database lets go of its file and its transaction, though statements live on', ON_LINUX, (t) => {
  const user = new User();
  t.after(() => user.remove());
  const path = user.path('some.db');
  const database = openDatabase(path, 1);
  database.exec('CREATE TABLE disk.numbers (n); INSERT INTO numbers VALUES (1); BEGIN IMMEDIATE');
  const insert = database.prepare('INSERT INTO numbers VALUES (2)');
  insert.run();
  assert.ok(openFiles().includes(realpathSync(path)));
  database.close();
  assert.ok(!openFiles().includes(realpathSync(path)));
  assert.throws(() => insert.run());

  const again = openDatabase(path, 1);
  assert.equal(again.prepare('SELECT sum(n) AS sum FROM numbers').get().sum, 1);
  again.close();
});
