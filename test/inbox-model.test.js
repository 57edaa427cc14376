import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { Client } from '../src/chat/client.ts';
import { filesIn } from './support/cli.js';
import { at, idsOf, SAM } from './support/data.js';
import { sized } from './support/length.js';
import { forEachSeed } from './support/model.js';
import { randomSlips } from './support/simulation.js';

const DAY = 86_400;
const ROUNDS = 3;

/** Some days before the start, and the rounds after it. */
const week = ({ between, pick, random }) => [
  ...Array.from({ length: pick([3, 30, 30, 250]) }, () => -random() * 5 * DAY),
  ...Array.from({ length: between(0, 40) }, () => random() * ROUNDS * 1500),
];

const spaceOf = (id) => id.split('/', 2).join('/');
const sorted = (ids) => [...ids].sort();

/** What the full-screen client holds as unread once it has started. */
async function heldByUi({ user, clock, world }) {
  const client = await Client.open({ env: user.env, clock });
  const workspace = await client.workspace({ onChange() {}, onArrival() {} });
  await workspace.unread.refresh();
  await client.close();
  return idsOf(world.messages.filter((message) => workspace.unread.has(message)));
}

async function checkViews(made, label) {
  const { user, clock, world, run } = made;
  const { code, json, stderr } = await user.inProcess(['inbox', '--all'], { clock });
  assert.deepEqual([code, json.complete], [0, true], `${label}\n${stderr}`);
  const items = new Set(idsOf(json.messages));
  const unread = world.unread.filter(({ createTime }) => Date.parse(createTime) <= world.now());
  for (const { messageId, plaintextBody } of unread) {
    const matters = plaintextBody.includes(SAM.userId) || messageId.startsWith('spaces/D/');
    assert.ok(!matters || items.has(messageId), `${label}: ${messageId} is not in the inbox`);
  }

  const all = [];
  for (const { conversationId: id } of world.conversations) {
    const { ids } = await run(['inbox', '--all', '--in', id]);
    const here = [...items].filter((one) => spaceOf(one) === id);
    const others = json.unsearched.find((one) => one.conversationId === id)?.count ?? 0;
    assert.deepEqual([here.filter((one) => !ids.includes(one)), here.length + others], [[], ids.length], label);
    assert.deepEqual(sorted((await run(['read', id, '--unread', '--all'])).ids), sorted(ids), `${label}: read`);
    all.push(...ids);
  }
  assert.deepEqual(
    idsOf(unread).filter((id) => !all.includes(id) && !made.shownToMark.has(id)),
    [],
    label,
  );
  assert.deepEqual(
    sorted((await run(['watch', '--once', '--unread', '--since', at(-6 * DAY)])).ids),
    sorted(all),
    `${label}: watch`,
  );
  assert.deepEqual(sorted(await heldByUi(made)), sorted(all), `${label}: ui`);
  return all;
}

async function checkMarking({ roll, world, run, shownToMark }, shownBefore, label) {
  const { conversationId } = roll.pick(world.conversations);
  const before = idsOf(world.unread).filter((id) => !shownToMark.has(id));
  const [args, shows] = roll.pick([
    [['inbox', '--mark-read', '--all', '--in', conversationId], true],
    [['inbox', '--mark-read', '-n', '5'], true],
    [['mark', 'read', conversationId]],
    [['mark', 'read', '--all']],
    [['mark', 'read', '--all', '--keep', 'mentions,dms']],
  ]);
  const { code, stderr, ids } = await run(args);
  assert.equal(code, 0, `${label}\n${stderr}`);
  for (const id of shows ? ids : []) shownToMark.add(id);
  const cleared = before.filter((id) => !idsOf(world.unread).includes(id));
  if (shows)
    assert.deepEqual(
      cleared.filter((id) => !ids.includes(id)),
      [],
      `${label}: marked unseen`,
    );
  if (args.includes('--in') && shownBefore)
    assert.deepEqual(
      sorted(ids),
      sorted(shownBefore.filter((id) => spaceOf(id) === conversationId)),
      `${label}: marking`,
    );
  if (args.includes('--keep')) {
    const isKept = ({ messageId, plaintextBody }) =>
      plaintextBody.includes(SAM.userId) || messageId.startsWith('spaces/D/');
    assert.deepEqual(
      idsOf(world.messages.filter(isKept)).filter((id) => cleared.includes(id)),
      [],
      `${label}: not kept`,
    );
  }
  if (cleared.length === 0 || roll.chance(0.4)) return;
  assert.equal((await run(['mark', 'undo'])).code, 0, label);
  assert.deepEqual(
    before.filter((id) => !idsOf(world.unread).includes(id)),
    [],
    `${label}: not brought back by ${args}`,
  );
}

test('the inbox has all that matters, every view agrees with it, and a marking can be undone', (t) =>
  forEachSeed(
    t,
    week,
    async (made) => {
      const { user, roll, world, clock, state } = made;
      state.isCalm = true;
      // What moves no conversation and is hidden from search cannot be found, and an empty search is believed.
      const slip = roll.chance(0.3) ? randomSlips(roll, 0.1, (tool) => tool === 'list_messages') : undefined;
      Object.assign(world.quirks, { quietReplies: false, storeDelayMs: undefined, slip });
      let wasMuted = false;
      // Where a page ends among apps' messages, only chatmcp's own record moves past them.
      made.shownToMark = new Set();

      for (let round = 0; round < ROUNDS; round++) {
        const label = `${made.label}, round ${round}`;
        const seconds = round * 1500 + roll.between(1, 1400);
        // The views are of one moment.
        world.now = () => Date.parse(at(seconds));
        clock.ms += 1_500_000;
        for (const { conversationId } of world.conversations) {
          const readTo = round === 0 ? -roll.random() * 5 * DAY : seconds - roll.between(0, 100);
          const isAhead = world.unread.some((one) => spaceOf(one.messageId) === conversationId);
          if (roll.chance(round === 0 ? 0.8 : 0.3) && isAhead) readOn(world, conversationId, readTo);
        }
        if (round > 0 && roll.chance(0.2)) {
          world.settings[roll.pick(world.conversations).conversationId] = { muteSetting: 'MUTED' };
          world.changed();
          wasMuted = true;
        }
        const shown = await checkViews(made, label);
        // Marking trusts no earlier search, and cannot ask again once a space is muted.
        await checkMarking(made, wasMuted ? undefined : shown, label);
      }
      for (const path of filesIn(user.home)) assert.doesNotMatch(readFileSync(path, 'latin1'), /text m\d| look/, path);
    },
    { usualCases: sized(3, 40) },
  ));

/** As reading on the phone does: it moves marks only forward. */
function readOn(world, conversationId, seconds) {
  const before = new Map(world.marks);
  world.readUpTo(at(seconds), conversationId);
  for (const [id, time] of before) if (time > world.marks.get(id)) world.marks.set(id, time);
}
