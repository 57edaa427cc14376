import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { test } from 'node:test';
import { filesIn, needsTerminal } from '../support/cli.js';
import { KEYS, openTerminal, paste } from '../support/emulator.js';
import { setUpOAuth, signIn } from '../support/oauth-server.js';
import { draftsOf, morning, openUi } from './rig.js';

const { enter, escape: back } = KEYS;

test('after kill -9 a draft comes back, with its thread and mentions, in one client only', needsTerminal, async (t) => {
  const rig = await openUi(t);
  const { server, user, screen } = rig;
  await screen.press('r', 'ask ', '@', 'b');
  await screen.until(/→ Ben Okafor/);
  await screen.press(enter, paste('a\tb'), ' one two three', '\x1b[127;5u', '\b', '\x1b[27;5;127~', 'end');
  await screen.until(() => draftsOf(user)[0] === 'ask @Ben Okafor a\tb end');
  for (const path of filesIn(user.path('config', 'chatmcp', 'drafts'))) assert.equal(statSync(path).mode & 0o77, 0);
  const other = await openUi(t, { rig });
  assert.doesNotMatch(other.screen.text, /✎|draft/);
  assert.equal(await other.screen.quit(), 0);
  process.kill(screen.pid, 'SIGKILL');
  await screen.ended();

  const { screen: next } = await openUi(t, { rig, ready: /Ops +✎.*Brought back 1 draft/s });
  await next.press('e');
  await next.until(/Thread in Ops.*can you deploy.*Reply in Ops › thread.*\n ask @Ben Okafor a +b end/s);
  await next.press(enter);
  await next.until(() => /Sent to/.test(next.text) && filesIn(user.path('config', 'chatmcp', 'drafts')).length === 0);
  const [{ threadId, messageText }] = server.calls('send_message');
  assert.deepEqual(
    [threadId, messageText],
    ['spaces/A/threads/ask', 'ask <chat-user data-user="users/102"/> a\tb end'],
  );
});

test('one that was on its way is not sent again unasked, and logout deletes drafts', needsTerminal, async (t) => {
  const rig = await setUpOAuth(t, { indexDelayMs: 0, ...morning() });
  await signIn(rig.user, rig.oauth, ['--client-file', 'client.json', '--write']);
  const { server, user, screen } = await openUi(t, { rig });
  server.fail('send_message', () => new Promise(() => {}), 1);
  await screen.press('i', 'on its way', enter);
  await screen.until(() => server.calls('send_message').length === 1 && draftsOf(user).length === 1);
  process.kill(screen.pid, 'SIGHUP');
  await screen.ended();

  const demo = await openTerminal(t, user, 'chatmcp --demo ui');
  await demo.until(/Alerts +\?/);
  assert.deepEqual([/on its way/.test(demo.raw), await demo.quit()], [false, 0]);
  const { screen: next } = await openUi(t, { rig, ready: /on its way *\n It may or may not have been sent/ });
  await next.press('e', enter);
  await next.until(/Send it again\?/);
  await next.press(back, back, 'q', 'k');
  assert.deepEqual([await next.ended(), draftsOf(user)], [0, ['on its way']]);
  await user.ok(['auth', 'logout']);
  assert.deepEqual(filesIn(user.path('config', 'chatmcp', 'drafts')), []);
});
