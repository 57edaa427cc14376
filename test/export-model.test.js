// Random exports of a Chat that changes, from a server that slips. See support/model.js.
import assert from 'node:assert/strict';
import { cpSync, existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { filesIn } from './support/cli.js';
import { idsOf } from './support/data.js';
import { sized } from './support/length.js';
import { CASES, forEachSeed } from './support/model.js';

const HOUR_MS = 3_600_000;

/** Old messages, and some that arrive while the exports run. A few share their instant. */
function secondsOf({ between, random, chance, pick }) {
  const seconds = [];
  for (let left = pick([3, 12, 40, 140]); left > 0; left--)
    seconds.push(
      chance(0.1) && seconds.length > 0 ? seconds.at(-1) : random() * 900 - (chance(0.6) ? between(900, 90_000) : 0),
    );
  return seconds;
}

/** Chat escapes and wraps a body, so a wording is told by the one word that is its own. */
const wordIn = ({ plaintextBody }) => /wording\d+x/.exec(plaintextBody)[0];
const wordsOf = (message) => [...(message.previous ?? []), message].map(wordIn);

/** The whole records in a file, after a kill too. */
function recordsIn(file) {
  const lines = readFileSync(file, 'utf8').split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line));
}

function heldIn(folder) {
  const files = filesIn(`${folder}/messages`).filter((file) => file.endsWith('.jsonl'));
  return files.flatMap(recordsIn);
}

/** A kill can leave lines in a draft that its state does not count yet. They are dropped, and read again. */
function draftedIn(folder) {
  const drafts = filesIn(`${folder}/state`).filter((file) => file.endsWith('.draft'));
  return drafts.flatMap((file) => {
    const { draft } = JSON.parse(readFileSync(file.replace(/draft$/, 'json'), 'utf8'));
    return recordsIn(file).slice(0, draft?.count ?? 0);
  });
}
const seenIn = (folder) => [...heldIn(folder), ...draftedIn(folder)];

/** Worse than the world's own slips: they come many times running, and a short page loses its token too. */
function addStubbornSlips(world, { chance, pick, between }) {
  const list = world.list_messages.bind(world);
  const slips = { odds: pick([0, 0.1, 0.3]) };
  let [left, slip] = [0];
  world.list_messages = (args) => {
    if (left === 0 && chance(slips.odds)) [left, slip] = [pick([1, 2, 5, 30]), pick(['empty', 'tokenless', 'cut'])];
    const { messages, nextPageToken } = list(args);
    if (left === 0 || slips.odds === 0) return { messages, nextPageToken };
    left--;
    if (slip === 'empty') return {};
    // A list that ends with the instant it was asked to start from, and then an empty one, is how a conversation begins.
    const second = (messages ?? []).findIndex((one) => Date.parse(one.createTime) < Date.parse(args.endTime) - 2);
    if (messages && args.endTime && second < 0) return { messages, nextPageToken };
    return { messages: slip === 'cut' ? messages?.slice(0, Math.max(second, 0) + between(1, 6)) : messages };
  };
  return slips;
}

test('an export loses nothing, and a healthy one makes the copy right', { timeout: CASES * 10_000 }, async (t) => {
  const totals = { pruned: 0, unconfirmed: 0, edited: 0, kills: 0, incomplete: 0 };

  async function scenario({ user, roll, world, clock, state, label }) {
    const [folder, atKill] = [user.path('out'), user.path('at-kill')];
    const slips = addStubbornSlips(world, roll);
    const pageSize = roll.pick([[], [], ['--page-size', '4'], ['--page-size', '15']]);
    const log = [label];
    let wordings = 0;
    const newWording = () => `wording${wordings++}x is 2*3, ${'and so on '.repeat(roll.pick([0, 9]))}in the_end`;
    for (const message of world.messages) message.plaintextBody = newWording();
    const earlier = new Map();

    function changeChat() {
      const sent = world.messages.filter(({ createTime }) => Date.parse(createTime) < world.now());
      const id = roll.pick(world.conversations).conversationId;
      const own = sent.filter(({ messageId }) => messageId.startsWith(`${id}/`));
      if (own.length === 0) return;
      const message = roll.pick(roll.chance(0.5) ? own : own.slice(-3));
      const remove = (messages) => idsOf(messages).forEach((messageId) => void world.remove(messageId));
      function edit() {
        const next = (roll.chance(0.3) && earlier.get(message)) || newWording();
        earlier.set(message, message.plaintextBody);
        message.plaintextBody = next;
      }
      roll.pick([
        edit,
        edit,
        edit,
        () => Object.assign(message, { reactionSummaries: [{ emoji: '👍', count: roll.between(1, 9) }] }),
        () => Object.assign(world.quirks, { formatsBodies: !world.quirks.formatsBodies }),
        () => remove([message]),
        () => remove([message]),
        () => remove(own.slice(-roll.between(1, 2))),
        () => remove(own.slice(0, roll.pick([1, 3, 60]))),
      ])();
    }

    /** After a kill, the folder is put back as it was at that moment. */
    async function exportChat(flags, stop) {
      const before = seenIn(folder);
      const interrupt = new AbortController();
      let requestsLeft = roll.between(2, 14);
      state.onRequest = () => {
        if (!stop || --requestsLeft !== 0) return;
        if (stop === 'kill' && existsSync(folder))
          cpSync(folder, atKill, { recursive: true, filter: (path) => !/\/\.lock|\.\d+$/.test(path) });
        interrupt.abort(new Error('stopped'));
      };
      const args = ['export', folder, ...flags, ...pageSize];
      const { code, stdout, stderr } = await user.inProcess(args, { clock, interrupt: interrupt.signal });
      if (existsSync(atKill)) {
        rmSync(folder, { recursive: true });
        renameSync(atKill, folder);
        totals.kills++;
      }
      log.push(
        `${Math.round(clock.seconds())} s: export ${flags.join(' ')} ${stop ?? ''} -> ${code} ${stdout}${stderr}`,
      );
      assert.doesNotMatch(stderr, /damaged|Unexpected|bug/, log.join('\n'));

      const after = new Map();
      for (const one of seenIn(folder))
        after.set(one.messageId, [...(after.get(one.messageId) ?? []), ...wordsOf(one)]);
      const inChat = new Set(idsOf(world.messages));
      for (const one of before) {
        const lost = wordsOf(one).filter((word) => !after.get(one.messageId)?.includes(word));
        const isFine = flags.includes('--prune') ? after.has(one.messageId) || !inChat.has(one.messageId) : !lost[0];
        assert.ok(isFine, `${one.messageId} lost ${lost}\n${log.join('\n')}`);
      }
      for (const one of heldIn(folder)) {
        const isRepeated = wordsOf(one).some((word, index, all) => word === all[index - 1]);
        assert.ok(!isRepeated, `${one.messageId} was not edited\n${log.join('\n')}`);
      }
      const summary = stdout ? JSON.parse(stdout) : {};
      for (const key of ['pruned', 'unconfirmed', 'edited']) totals[key] += summary[key] ?? 0;
      totals.incomplete += Number(!summary.complete);
      return summary;
    }

    for (let runs = roll.between(2, 5); runs > 0; runs--) {
      const only =
        roll.chance(0.15) && existsSync(`${folder}/export.json`)
          ? ['--in', roll.pick(world.conversations).conversationId]
          : [];
      const flags = [...(roll.chance(0.35) ? ['--refresh'] : []), ...(roll.chance(0.35) ? ['--prune'] : []), ...only];
      await exportChat(flags, roll.pick([undefined, undefined, undefined, 'kill', 'kill', 'signal']));
      clock.ms += roll.pick([2000, 60_000, 300_000, 300_000, 2 * HOUR_MS]);
      for (let changes = roll.between(0, 6); changes > 0; changes--) changeChat();
    }

    state.isCalm = true;
    slips.odds = 0;
    world.quirks.slip = undefined;
    clock.ms += HOUR_MS;
    await exportChat([]);
    const ids = idsOf(heldIn(folder));
    const held = new Set(ids);
    assert.equal(held.size, ids.length, `held twice\n${log.join('\n')}`);
    // Only a refresh is sure to find a reply that moves no last activity.
    const lacking = world.messages.filter(
      (one) => !held.has(one.messageId) && !(world.quirks.quietReplies && one.threadedReply),
    );
    assert.deepEqual(idsOf(lacking), [], log.join('\n'));

    // A conversation that was emptied is doubted for an hour.
    clock.ms += 2 * HOUR_MS;
    const isDoubted = !(await exportChat(['--refresh', '--prune'])).complete;
    clock.ms += 2 * HOUR_MS;
    if (isDoubted) assert.ok((await exportChat(['--refresh', '--prune'])).complete, log.join('\n'));
    const facts = (one) =>
      [one.messageId, wordsOf(one), one.reactionSummaries].map((fact) => JSON.stringify(fact)).join();
    const right = heldIn(folder).filter((one) => !one.removed);
    assert.deepEqual(right.map(facts).sort(), world.messages.map(facts).sort(), log.join('\n'));
    for (const { messageId } of heldIn(folder).filter((one) => one.removed)) {
      const isEmptied = !world.messages.some((one) => one.messageId.startsWith(messageId.split('messages')[0]));
      assert.ok(isEmptied, `${messageId} was not pruned\n${log.join('\n')}`);
    }
  }

  // Each seed takes six exports or so, and each export writes and flushes many files.
  await forEachSeed(t, secondsOf, scenario, { usualCases: sized(4, 40) });
  t.diagnostic(JSON.stringify(totals));
});
