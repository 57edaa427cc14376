import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { Writable } from 'node:stream';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, BEN, BOT, direct, message, SAM, space } from '../support/data.js';
import { reply } from '../support/server.js';
import { simulatedClock } from '../support/simulation.js';

const GROUP = { conversationId: 'spaces/G', conversationType: 'GROUP_CHAT' };
const IN_OPS = ['Ops', 'Deploy?', '--from', ANA.email];
const IN_DM = [ANA.email, 'Deploy?'];

/** The first question is sent1, at second 0. The world has messages that are still to come. */
async function rig(t, messages, options) {
  const { server, user, world } = await setUp(t, {
    conversations: [space('A', 'Ops'), direct('D'), GROUP],
    members: { 'spaces/A': [SAM, ANA, BEN].map((member) => ({ member })) },
    messages: [message('A', 'hello', -9e6, { sender: SAM }), ...messages],
    ...options,
  });
  const clock = simulatedClock(world);
  const ask = (args, more) => user.inProcess(['ask', ...args], { clock, ...more });
  return { server, user, world, clock, ask };
}

let written = 0;
const says = (spaceId, seconds, plaintextBody, fields) =>
  message(spaceId, `m${written++}`, seconds, { plaintextBody, ...fields });
const inThread = (seconds, text, fields) => says('A', seconds, text, { replyTo: 'sent1', ...fields });
const quoting = (spaceId, id) => ({
  quotedMessageMetadata: { messageId: `spaces/${spaceId}/messages/${id}.${id}`, quoteType: 'REPLY' },
});

test('the first choice is exit 0, another is exit 8, and none is exit 3', async (t) => {
  for (const [text, flags, code, choice] of [
    ['yes', [], 0, 'yes'],
    [' **Yes!** ', [], 0, 'yes'],
    ['NO.', [], 8, 'no'],
    ['Ship it!!', ['--choices', 'ship it, wait,Abort'], 0, 'ship it'],
    ['abort', ['--choices', 'ship it, wait,Abort'], 8, 'Abort'],
    ['はい。', ['--choices', 'はい,いいえ'], 0, 'はい'],
    ['+1', ['--choices', '+1,-1'], 0, '+1'],
    ['-1', ['--choices', '+1,-1'], 8, '-1'],
    ['yes', ['--choices', 'go,stop'], 3, null],
    ['do not go', ['--choices', 'go,stop'], 3, null],
  ]) {
    const { ask } = await rig(t, [inThread(30, text)]);
    const { json, ...result } = await ask([...IN_OPS, ...flags]);
    assert.deepEqual([result.code, json.choice], [code, choice], text);
    assert.deepEqual(
      [json.question.plaintextBody, json.answer?.sender.email],
      ['Deploy?', choice ? ANA.email : undefined],
    );
  }
});

const NO_ANSWERS = {
  'an app': () => inThread(10, 'yes', { sender: BOT }),
  'a sender of unknown kind': () => inThread(10, 'yes', { sender: { userId: 'users/901' } }),
  'no sender': () => inThread(10, 'yes', { sender: undefined }),
  'my own message': () => inThread(10, 'yes', { sender: SAM }),
  'an earlier message': () => inThread(-0.001, 'yes'),
  'another thread': () => says('A', 10, 'yes', { replyTo: 'hello' }),
  'the space at large': () => says('A', 10, 'yes'),
  'a quote of something else': () => inThread(10, 'yes', quoting('A', 'hello')),
  'more words': () => inThread(10, 'yes, but not today'),
  'a second line': () => inThread(10, 'yes\n\nno, wait'),
  'a question': () => inThread(10, 'yes?'),
  'a word struck out': () => inThread(10, '~~yes~~'),
  'a quotation': () => inThread(10, '> yes'),
  'a link': () => inThread(10, '[yes](https://example.com)'),
  'no text': () => inThread(10, undefined),
};

for (const [name, make] of Object.entries(NO_ANSWERS)) {
  test(`${name} settles nothing, and the answer after it counts`, async (t) => {
    const { ask } = await rig(t, [make(), inThread(100, 'NO')]);
    assertFails(await ask(['Ops', 'Deploy?', '--from', 'anyone']), 8, /Ana Silva answered no/);
  });
}

test('a reaction settles nothing', async (t) => {
  const { ask, world, clock } = await rig(t, []);
  clock.onSleep = () => Object.assign(world.messages.at(-1), { reactionSummaries: [{ emoji: '👍', count: 1 }] });
  assertFails(await ask([...IN_OPS, '--choices', '👍,👎']), 3, /no answer/);
});

test('only those who were asked can answer, however they are named', async (t) => {
  const idOnly = ({ userId, userType }) => ({ userId, userType });
  for (const [from, code] of [
    [[ANA.email], 8],
    [['Ana'], 8],
    [[ANA.userId], 8],
    [[ANA.email, BEN.email], 0],
    [['anyone'], 0],
    [['cy@example.com'], 3],
  ]) {
    for (const shown of [(person) => person, idOnly]) {
      const { ask } = await rig(t, [
        inThread(10, 'yes', { sender: shown(BEN) }),
        inThread(20, 'no', { sender: shown(ANA) }),
      ]);
      const result = await ask(['Ops', 'Deploy?', ...from.flatMap((person) => ['--from', person])]);
      assert.equal(result.code, code, `${from} ${result.stderr}`);
    }
  }
});

test('an answer may quote the question, or follow it in a direct message; in a group chat it has to quote', async (t) => {
  const inGroup = ['spaces/G', 'Deploy?', '--from', ANA.email];
  for (const [args, messages, code] of [
    [IN_OPS, [says('A', 10, 'yes', quoting('A', 'sent1'))], 0],
    [IN_DM, [says('D', -1, 'no'), says('D', 10, 'let me look'), says('D', 400, 'yes')], 0],
    [IN_DM, [says('D', -1, 'yes'), says('D', 5, 'yes', { sender: SAM })], 3],
    [['https://chat.google.com/dm/D/old/old', 'Deploy?'], [says('D', 10, 'yes')], 0],
    [inGroup, [says('G', 10, 'yes'), says('G', 20, 'no', quoting('G', 'sent1'))], 8],
  ]) {
    const result = await (await rig(t, messages)).ask(args);
    assert.equal(result.code, code, result.stderr);
  }
});

test('one answer settles one question: the one that it quotes, or else my latest', async (t) => {
  const second = message('D', 'second', 5, { sender: SAM, plaintextBody: 'Drop the database' });
  for (const [messages, code] of [
    [[second, says('D', 10, 'yes'), says('D', 200, 'yes')], 3],
    [[second, says('D', 10, 'yes', quoting('D', 'second'))], 3],
    [[second, says('D', 10, 'yes', quoting('D', 'sent1'))], 0],
    [[says('D', 4, 'yes'), second], 0],
  ]) {
    assert.equal((await (await rig(t, messages)).ask(IN_DM)).code, code);
  }
  const elsewhere = says('A', 5, 'And this?', { sender: SAM });
  assert.equal((await (await rig(t, [elsewhere, inThread(10, 'yes')])).ask(IN_OPS)).code, 0);
  const beside = await rig(t, [inThread(5, 'And this?', { sender: SAM }), inThread(10, 'yes')]);
  assertFails(await beside.ask(IN_OPS), 3, /a later message of yours/);
});

test('it polls its one place, quickly at first, and waits out an outage', async (t) => {
  const quick = await rig(t, [inThread(31, 'yes')]);
  assert.equal((await quick.ask(IN_OPS)).code, 0);
  assert.equal(quick.clock.seconds(), 35);

  const idle = await rig(t, []);
  assert.equal((await idle.ask(IN_OPS)).code, 3);
  assert.equal(idle.clock.seconds(), 30 * 60);
  assert.ok(idle.server.requests.length <= 57 && idle.server.calls('search_conversations').length === 1);

  const broken = await rig(t, [inThread(31, 'yes')]);
  broken.server.fail((request) => request.name === 'list_messages' && broken.clock.seconds() < 300, reply.raw(503, ''));
  assert.equal((await broken.ask(IN_OPS)).code, 0);
});

test("--once finds the question and an answer that came meanwhile, but yesterday's yes approves nothing", async (t) => {
  for (const [args, answer] of [
    [IN_DM, says('D', 120, 'yes')],
    [IN_OPS, inThread(120, 'yes')],
    [[...IN_OPS, '--thread', 'Deploy 412'], inThread(120, 'yes')],
  ]) {
    const { ask, user, clock, server } = await rig(t, [answer]);
    const again = (...flags) => {
      rmSync(user.path('cache'), { recursive: true, force: true });
      return ask([...args, '--once', ...flags]);
    };
    const questions = () => server.calls('send_message').filter(({ messageText }) => messageText === 'Deploy?').length;
    assert.equal((await again('--for', '1m')).code, 3);
    clock.ms += 600_000;
    const retried = await again();
    assert.deepEqual([retried.code, retried.json.question.repeated, questions()], [0, true, 1]);
    assert.deepEqual([(await again('--for', '5m')).code, questions()], [3, 2]);
    // Both questions are now within --for, and only the earlier has an answer.
    assert.deepEqual([(await again('--for', '2h')).code, questions()], [3, 2]);
    clock.ms += 86_400_000;
    assert.deepEqual([(await again()).code, questions()], [3, 3]);
    clock.ms += 2 * 86_400_000;
    assert.deepEqual([(await again('--for', '3d', '--interval', '1d')).code, questions()], [3, 3]);
  }
});

test('what would keep an answer from counting is refused before the question is posted', async (t) => {
  const { ask, user, server } = await rig(t, []);
  for (const where of ['Ops', 'spaces/G', 'https://chat.google.com/dm/G'])
    assertFails(await ask([where, 'Deploy?']), 2, /--from anyone/);
  for (const person of ['me', 'apps'])
    assertFails(await ask(['Ops', 'Deploy?', '--from', person]), 2, /another person/);
  assertFails(await ask(['Ops', 'Deploy?', '--from', 'Cy']), 2, /Nobody in that conversation/);
  for (const choices of ['yes,YES!', 'yes,', 'yes,!']) assertFails(await ask([...IN_DM, '--choices', choices]), 2);
  assertFails(await ask([ANA.email]), 2, /empty/);
  assertFails(await ask([ANA.email, '--', 'Deploy?', '--dry-run']), 2, /stands after --/);
  assert.equal((await ask([...IN_DM, '--dry-run'])).json.name, 'send_message');
  user.configure('[policy]\nread = ["spaces/A"]\nwrite = ["spaces/D"]');
  assertFails(await ask(['spaces/D', 'Deploy?']), 5, /does not allow reading/);
  assert.deepEqual(server.calls('send_message'), []);
});

test('the exit code tells the answer whatever becomes of the output', async (t) => {
  const closed = () =>
    new Writable({ write: (_chunk, _encoding, done) => done(Object.assign(new Error('EPIPE'), { code: 'EPIPE' })) });
  const run = async (text, flags, more) => (await rig(t, [says('D', 10, text)])).ask([...IN_DM, ...flags], more);
  assert.equal((await run('no', [], { stdout: closed() })).code, 8);
  assert.equal((await run('maybe', [], { stdout: closed() })).code, 3);
  assertFails(await run('no', ['--json']), 8, /"kind":"declined"/);
  assert.equal((await run('Yes!', ['--format', 'table'])).stdout, 'Ana Silva: yes\n');
  assert.equal((await run('Yes!', ['--jq', '.answer.text'])).stdout, 'Yes!\n');
  assert.equal((await run('Yes!', ['--format', 'tsv', '--fields', 'choice,answer.text'])).stdout, 'yes\tYes!\n');
});
