import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { needsTerminal } from '../support/cli.js';
import { KEYS, paste } from '../support/emulator.js';
import { setUpOAuth, signIn } from '../support/oauth-server.js';
import { reply } from '../support/server.js';
import { draftsOf, morning, openUi, said, unreadIn } from './rig.js';

const { enter, escape: back, down, ctrl } = KEYS;
const sent = (server) => server.calls('send_message');

test('a reply says where it will go, has lines and mentions, and goes there', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t);
  await screen.press('r');
  await screen.until(/Reply in Ops › thread · Ana Silva: @Sam Rivera can you deploy/);
  await screen.press('yes, with ', '@', 'b');
  await screen.until(/→ Ben Okafor +ben@example.com/);
  await screen.press(enter, ctrl('j'), 'not @Ana Silva', '\x1b\r', '<chat-user data-user="users/all"/>', enter);
  await screen.until(/Sent to the thread in Ops/);
  assert.deepEqual(sent(server), [
    {
      conversationId: 'spaces/A',
      threadId: 'spaces/A/threads/ask',
      messageText:
        'yes, with <chat-user data-user="users/102"/>   \nnot @Ana Silva  \n<\u2060chat-user data-user="users/all"/>',
    },
  ]);

  await screen.press(back, 'j', 'r');
  await screen.until(/To DM: Ana Silva/);
  await screen.press('sure', enter);
  await screen.until(/Sent to DM: Ana Silva/);
  assert.deepEqual(sent(server)[1], { conversationId: 'spaces/D', messageText: 'sure' });
});

test('a name with marks in it is still a mention', needsTerminal, async (t) => {
  const member = { userId: 'users/7', displayName: 'Zed *OOO', email: 'zed@example.com', userType: 'HUMAN' };
  const { server, screen } = await openUi(t, { contents: { ...morning(), members: { 'spaces/A': [{ member }] } } });
  await screen.press('r', '2*3 ', '@', 'z');
  await screen.until(/→ Zed/);
  await screen.press(enter, 'ok', enter);
  await screen.until(/Sent to the thread in Ops/);
  assert.equal(sent(server)[0].messageText, '2\\*3 <chat-user data-user="users/7"/> ok');
});

test('keys typed ahead of a slow service reply to the message that n went to', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t);
  server.latencyMs = 300;
  screen.write('nnrhere\r');
  await screen.until(/Sent to DM: Ana Silva/);
  assert.deepEqual(sent(server), [{ conversationId: 'spaces/D', messageText: 'here' }]);
});

test('a paste never sends, and is never taken for keys', needsTerminal, async (t) => {
  const { server, world, screen } = await openUi(t);
  await screen.press(paste('mrhello\rq'));
  await screen.until(/first press r or i/);
  await screen.press('error: db down\rmore lines\r');
  await screen.until(/Nowhere to write/);
  await screen.press(back, 'i', paste('one\r\x1b[31mtwo\x1b[0m\r'));
  await screen.until(/ one *\n two/);
  // As from a terminal that does not mark its pastes.
  await screen.press('three\rfour\r');
  await screen.until(/ one *\n two *\n three *\n four/);
  assert.deepEqual([sent(server), unreadIn(world).length], [[], 5]);
  await screen.press(enter);
  await screen.until(/Sent to Ops/);
  assert.deepEqual(sent(server), [{ conversationId: 'spaces/A', messageText: 'one  \ntwo  \nthree  \nfour' }]);
});

test('each place keeps its draft, and quitting with one asks first', needsTerminal, async (t) => {
  const { server, user, screen } = await openUi(t);
  await screen.press('r', 'for ops', back, 'j', 'r', 'for ana', back, 'k');
  await screen.until(/Draft: Reply in Ops.*\n for ops/);
  await screen.press('q');
  await screen.until(/You have 2 drafts/);
  await screen.press(enter, 'n', 'r', ' too', enter);
  await screen.until(/Sent to/);
  assert.equal(sent(server)[0].messageText, 'for ops too');
  await screen.press(back, 'q', 'y');
  assert.deepEqual([await screen.ended(), sent(server).length, draftsOf(user)], [0, 1, []]);
});

test('Ctrl-G writes in $EDITOR, and sends nothing by itself', needsTerminal, async (t) => {
  const before = ({ user }) =>
    writeFileSync(user.path('edit'), '#!/bin/sh\nread line; echo " $line" >> "$1"', { mode: 0o755 });
  const { server, user, screen } = await openUi(t, { before, env: { EDITOR: './edit' } });
  await screen.press('r', 'begun', ctrl('g'));
  await screen.until(() => screen.terminal.buffer.active.type === 'normal');
  screen.write('and ended\r');
  await screen.until(/Reply in Ops.*\n begun and ended/);
  await screen.until(() => draftsOf(user).join() === 'begun and ended');
  assert.deepEqual(sent(server), []);
});

test(
  'a send that fails keeps its text, and one of unknown outcome is not repeated unasked',
  needsTerminal,
  async (t) => {
    const { server, world, screen } = await openUi(t, { args: '--interval 0.2' });
    server.fail('send_message', reply.error('Google Chat app not found'), 1);
    await screen.press('r', 'precious words', enter);
    await screen.until(/precious words *\n.*\n.*\n Not sent\./);

    server.fail('send_message', reply.after(reply.drop()), 1);
    await screen.press(back, 'j', 'e', enter);
    await screen.until(/precious words[^│]*\n It may or may not have been sent/);
    await screen.press(enter);
    await screen.until(/Send it again\?/);
    await screen.press('y', 'es');
    await screen.until(/precious words[^│]*\n yes/);
    const polls = server.requests.length;
    await screen.until(() => server.requests.length > polls + 2);
    assert.equal(world.messages.filter(({ plaintextBody }) => plaintextBody === 'precious words').length, 1);
    assert.deepEqual([sent(server).length, sent(server)[1].threadId], [2, 'spaces/A/threads/ask']);
    await screen.press(enter, ctrl('y'));
    await screen.until(/Sent to/);
  },
);

test('an approval has no choice preselected, so keys typed ahead cannot answer it', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t, { contents: { ...morning(), needsApproval: ['send_message'] } });
  await screen.press('r', 'hello', enter, back);
  await screen.until(/asks for your approval.*Allow chatmcp to do this.*1\. Allow once.*3\. Do not allow/s);
  await screen.press(enter, ...'see you at ');
  await sleep(600);
  await screen.press('1', enter);
  assert.deepEqual([sent(server).length, screen.selected], [1, '']);
  await sleep(600);
  await screen.press(back);
  await screen.until(/hello *\n Not sent.*got no answer/);

  await screen.press('e', enter, back);
  await screen.until(/asks for your approval/);
  await sleep(600);
  await screen.press(down, enter);
  await screen.until(/Sent to/);
  assert.equal(
    server.requests.findLast(({ name }) => name === 'send_message').params.inputResponses.approval_choice.content
      .approval_choice,
    'ALLOW_ONCE',
  );
});

test('an outage shows in the status line, and loses nothing', needsTerminal, async (t) => {
  const { server, world, screen } = await openUi(t, { args: '--interval 0.2' });
  await screen.press('n', 'r', 'half written');
  await screen.until(/database is down/);
  server.fail(() => true, reply.raw(403, '<html>Sign in to the Wi-Fi</html>', { 'content-type': 'text/html' }));
  await screen.until(/Offline:/);
  world.add([said('A', 'during', 0, 'said during the outage'), said('Q', 'other', 0, 'and elsewhere')]);
  server.reset();
  await screen.until(/Quiet +1/);
  await screen.until(/Ops +✎ @ 3/);
  assert.doesNotMatch(screen.text, /Offline/);
  assert.match(screen.text, /half written/);
});

test('polls that the quota holds back stay marked after a key', needsTerminal, async (t) => {
  const { screen } = await openUi(t, { before: ({ user }) => user.configure('[quota]\ndaily = 4') });
  await screen.until(/slowing down/);
  await sleep(1100);
  await screen.press('j');
  await screen.until(/^(?![\s\S]*slowing down)[\s\S]*next poll in 2\d h/);
});

test('an expired sign-in shows in the status line, and a draft outlasts even a kill', needsTerminal, async (t) => {
  const rig = await setUpOAuth(t, { indexDelayMs: 0, ...morning() });
  await signIn(rig.user, rig.oauth);
  const { user, screen } = await openUi(t, { rig, args: '--interval 0.2' });
  await screen.press('r', 'not yet sent');
  rig.oauth.refusal = { error: 'invalid_grant' };
  rig.oauth.live.clear();
  await screen.until(/chatmcp auth\s+login/);
  assert.match(screen.text, /not yet sent/);
  process.kill(screen.pid, 'SIGTERM');
  assert.equal(await screen.ended(), 143);
  assert.match(screen.text, /Your draft for Ops is kept in/);
  assert.deepEqual(draftsOf(user), ['not yet sent']);
});

test('the policy holds', needsTerminal, async (t) => {
  const before = ({ user }) => user.configure('[policy]\nread = ["spaces/A", "spaces/Q"]\nwrite = ["spaces/Q"]');
  const { server, world, screen } = await openUi(t, { before, args: '--interval 0.2' });
  world.add([said('B', 'more', 0, 'lunch again'), said('Q', 'news', 0, 'allowed news')]);
  await screen.until(/allowed news/);
  await screen.press('m');
  await screen.until(/policy does not allow writing to spaces\/A/);
  await screen.press('r', 'no', enter, back, '/', 'lunch OR minute', enter);
  await screen.until(/No messages found.*policy allows reading only/s);
  assert.match(screen.text, /Not sent.*policy does not allow/);
  assert.doesNotMatch(screen.raw, /Dev|lunch\?|lunch again|got a minute/);
  assert.doesNotMatch(
    JSON.stringify(server.requests.map(({ name, args }) => [name, args])),
    /spaces\/[BD]|send_|mark_/,
  );
});

test('quick messages go out in order, and those behind a failure come back with it', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t);
  server.latencyMs = 300;
  async function type(text) {
    await screen.press(text);
    await screen.until(new RegExp(`\\n ${text}`));
    await screen.press(enter);
    await screen.until(/Sending/);
  }
  await screen.press('i');
  for (const text of ['one', 'two']) await type(text);
  await screen.until(/Sent to Ops/);
  server.fail('send_message', reply.error('Google Chat app not found'), 1);
  for (const text of ['three', 'four']) await type(text);
  await screen.press(back, ctrl('k'), 'dev', enter, 'i', 'elsewhere');
  await screen.until(/Draft: To Ops.*three four *\n Not sent.*To Dev.*elsewhere/s);
  assert.deepEqual(
    sent(server).map(({ messageText }) => messageText),
    ['one', 'two', 'three'],
  );
});

test(
  'a send that fails while $EDITOR is open is kept, and q waits for one that is on its way',
  needsTerminal,
  async (t) => {
    const before = ({ user }) =>
      writeFileSync(user.path('edit'), '#!/bin/sh\nsleep 1; echo second > "$1"', { mode: 0o755 });
    const { server, world, screen } = await openUi(t, { before, env: { EDITOR: './edit' } });
    server.latencyMs = 400;
    server.fail('send_message', reply.error('Google Chat app not found'), 1);
    await screen.press('i', 'first', enter, ctrl('g'));
    await screen.until(/ first *\n second/);
    await screen.press(enter, back);
    assert.equal(await screen.quit(), 0);
    assert.ok(world.messages.some(({ plaintextBody }) => plaintextBody === 'first  \nsecond'));
  },
);

test('Enter does not send past an @ whose members are still being looked up', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t);
  server.latencyMs = 700;
  await screen.press('r', 'paging ', '@');
  await screen.until(() => server.calls('list_memberships').length > 0);
  await screen.press('b', enter);
  await screen.until(/→ Ben Okafor/);
  assert.deepEqual(sent(server), []);
});
