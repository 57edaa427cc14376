// Runs every example in the help and in the docs' sh blocks, against the demo's data on the test server.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import MarkdownIt from 'markdown-it';
import { BIN, helpPages, needs, ROOT, User } from './support/cli.js';
import { ANA, message } from './support/data.js';
import { demoWorld } from './support/demo.js';
import { PAGES } from './support/docs.js';
import { openTerminal } from './support/emulator.js';
import { setUpOAuth, signIn } from './support/oauth-server.js';

async function setUpDemo(t) {
  const demo = demoWorld(Date.now());
  const rig = await setUpOAuth(t, demo);
  const { server, user, world, oauth } = rig;
  oauth.person = demo.owner;
  world.readUpTo(new Date(Date.now() - 2 * 86_400_000).toISOString());

  // Someone answers every question, and a browser agrees to every sign-in.
  server.fail('send_message', async (_request, real) => {
    const answer = await real();
    const question = JSON.parse(answer.body).result.structuredContent.message;
    world.add({
      ...question,
      messageId: `${question.messageId}r`,
      threadedReply: true,
      sender: ANA,
      plaintextBody: 'Yes',
    });
    return answer;
  });
  writeFileSync(user.path('browser.js'), 'fetch(process.argv[2]);');
  user.env.BROWSER = `"${process.execPath}" browser.js`;
  writeFileSync(user.path('client_secret.json'), JSON.stringify(oauth.clientFile()));
  writeFileSync(user.path('key.json'), JSON.stringify(oauth.serviceAccount()));
  await signIn(user, oauth, ['--client-file', 'client.json', '--write', '--no-browser']);
  // A command that `watch --exec` runs does not see the shell's function.
  mkdirSync(user.path('bin'));
  symlinkSync(BIN, user.path('bin', 'chatmcp'));
  user.env.PATH = `${user.path('bin')}:${user.env.PATH}`;
  // The examples use the handles that this shows.
  await user.ok(['inbox', '--format', 'table']);
  return rig;
}

test('every help page opens with examples, and they all run', needs('jq'), async (t) => {
  const { user } = await setUpDemo(t);
  const pages = await helpPages(user);
  assert.ok(pages.length >= 23);
  const examples = new Set();
  for (const [path, help] of pages) {
    assert.match(help, /^Examples:\n {2}\$ /, path.join(' '));
    for (const example of help.match(/(?<=^ {2}\$ ).*/gm)) examples.add(example);
  }
  const signsOut = (example) => Number(example.includes('logout'));
  for (const example of [...examples].sort((a, b) => signsOut(a) - signsOut(b))) {
    if (/ ui\b/.test(example)) {
      const screen = await openTerminal(t, user, example);
      await screen.until(/Incidents/);
      assert.equal(await screen.quit(), 0, example);
      continue;
    }
    const { code, stderr } = await user.shell(example.replace('--for 8h', '--for 0.1'));
    assert.equal(code, 0, `${example}\n${stderr}`);
  }
});

async function checkRecipes({ server, user }, blocks, [, count, log, answer, picked, confined]) {
  const forwarded = () => readFileSync(user.path('mentions.txt'), 'utf8');
  const first = forwarded();
  assert.match(first, /^Ana Silva in Release Train: https:/m);
  await user.shell(blocks[0].content);
  assert.equal(forwarded(), first);

  server.reset();
  assert.deepEqual([count, (await user.shell(blocks[1].content)).stdout, server.requests.length], ['2\n', '2\n', 0]);
  assert.equal(JSON.parse(log).message.plaintextBody, 'Build finished:\n\n```\ntests: 212 passed\n```');
  assert.equal(answer, 'deploying\n');
  // A job that is run again posts nothing.
  await user.shell(blocks[2].content);
  assert.deepEqual(server.calls('send_message'), []);
  assert.match(JSON.parse(picked).messages[0].plaintextBody, /production deploy/);
  assert.equal(confined, 'Incidents\nrefused with exit 5\n');

  server.world.add(
    message('AAAArelease', 'how', 0, { createTime: new Date().toISOString(), plaintextBody: 'deploy?' }),
  );
  await user.shell(blocks[6].content);
  assert.equal(server.calls('send_message').at(-1).threadId, 'spaces/AAAArelease/threads/how');
}

for (const page of PAGES) {
  const blocks = new MarkdownIt().parse(readFileSync(page, 'utf8'), {}).filter(({ info }) => info === 'sh');
  if (blocks.length === 0) continue;
  test(`the examples in ${basename(page)} run`, needs('jq', 'fzf'), async (t) => {
    const rig = await setUpDemo(t);
    const { user } = rig;
    // In place of a person at the picker.
    user.env.FZF_DEFAULT_OPTS = '--filter "\'shout"';
    const outputs = [];
    for (const { content } of blocks) {
      const { code, stdout, stderr } = await user.shell(`set -e\n${content}`);
      assert.equal(code, 0, `${content}\n${stderr}`);
      outputs.push(stdout);
    }
    if (page.endsWith('scripting.md')) await checkRecipes(rig, blocks, outputs);
  });
}

test("the README's first examples answer a thread in the demo's inbox, with nothing pasted", async (t) => {
  const user = new User();
  t.after(() => user.remove());
  const [, inbox, answer] = /```sh\n(.*)#.*\n(.*)#/.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'));
  const shown = await user.shell(`${inbox} --demo --format table`);
  assert.match(shown.stdout, new RegExp(`Ana Silva +${/%\w+/.exec(answer)}`));
  assert.match((await user.shell(`${answer} --demo`)).json.arguments.threadId, /^spaces\/AAAArelease\/threads/);
});
