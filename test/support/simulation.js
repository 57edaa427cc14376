// Made-up workspaces on a simulated clock.
import { fakeClock } from './cli.js';
import { ANA, BEN, BOT, direct, mentionOf, message, SAM, START_MS, seeded, space } from './data.js';
import { World } from './world/world.js';

/** Seeded choices. */
export function dice(seed) {
  const random = seeded(seed);
  for (let turn = 0; turn < 3; turn++) random();
  return {
    random,
    chance: (odds) => random() < odds,
    between: (least, most) => least + Math.floor(random() * (most - least + 1)),
    pick: (list) => list[Math.floor(random() * list.length)],
  };
}

/**
 * This machine's clock, at second 0 by the server's and `skewMs` ahead of it. The world then goes by the server's.
 * In each of the `jumps`, given as `{ from, to, ms }` with the server's seconds, it is wrong by `ms` more.
 */
export function simulatedClock(world, skewMs = 0, jumps = []) {
  const clock = fakeClock(START_MS + skewMs);
  world.now = () => clock.ms - skewMs;
  clock.seconds = () => (world.now() - START_MS) / 1000;
  clock.hasJumped = () => jumps.some(({ from }) => clock.seconds() >= from);
  clock.now = () => clock.ms + (jumps.find(({ from, to }) => clock.seconds() >= from && clock.seconds() < to)?.ms ?? 0);
  return clock;
}

/** For `simulatedClock`: perhaps a few times at which it is hours ahead or behind, between seconds 5 and `lastSecond`. */
export function randomJumps({ between, chance, pick }, lastSecond) {
  return Array.from({ length: chance(0.3) ? between(1, 4) : 0 }, () => {
    const from = between(5, lastSecond);
    return { from, to: from + pick([0.2, 3, 90]), ms: pick([8, 8, -8, 24 * 40]) * 3_600_000 };
  });
}

/** Messages at these seconds, in conversations chosen by `placeAt`. In spaces, some are replies to earlier ones. */
export function traffic({ chance, pick }, seconds, placeAt, { apps = 0.25, replies = 0.35, mentions = 0.15 } = {}) {
  const threads = {};
  return seconds
    .toSorted((a, b) => a - b)
    .map((second, index) => {
      const id = placeAt(second);
      threads[id] ??= [];
      const replyTo = id.startsWith('S') && chance(replies) ? pick(threads[id]) : undefined;
      if (!replyTo) threads[id].push(`m${index}`);
      const text = chance(mentions) ? { plaintextBody: `${mentionOf(SAM)} look` } : {};
      return message(id, `m${index}`, second, {
        replyTo,
        sender: chance(apps) ? BOT : pick([ANA, ANA, BEN, SAM]),
        ...text,
      });
    });
}

/** One way in which each detail of the service may fall, among those that must change no result. */
export function randomQuirks({ chance, pick }) {
  return {
    bounds: pick([undefined, 'inclusive', 'exclusive', 'start', 'end']),
    precision: pick(['microseconds', 'milliseconds']),
    roundsTimes: chance(0.5),
    order: pick([undefined, 'swapped', 'oldest', 'relevance']),
    shortPages: chance(0.2),
    formatsBodies: chance(0.5),
  };
}

/**
 * For the world's `slip`: now and then an empty reply or a lost token, where `mayEmpty` allows the first. The same
 * request never slips twice in a row, since a service that keeps to its story cannot be found out.
 */
export function randomSlips({ chance, pick }, odds, mayEmpty = () => true) {
  const slipped = new Set();
  return (tool, args) => {
    const request = JSON.stringify([tool, args]);
    if (slipped.delete(request) || !chance(odds)) return undefined;
    slipped.add(request);
    return pick(mayEmpty(tool, args) ? ['empty', 'tokenless'] : ['tokenless']);
  };
}

/** A few conversations with messages at these seconds, under a random reading of every guess about the service. */
export function randomWorld(roll, seconds) {
  const { between, chance, pick } = roll;
  const ids = [...Array.from({ length: between(1, 4) }, (_, index) => `S${index}`), ...(chance(0.6) ? ['D'] : [])];
  const messages = traffic(roll, seconds, () => pick(ids));
  const delays = new Map(messages.map((one) => [one, pick([0, 0, 2000, 40_000, 280_000, 1_500_000])]));
  const storeDelays = new Map(messages.map((one) => [one, pick([0, 0, 1000, 5000])]));
  const undated = chance(0.1) ? { lastActiveTimestamp: undefined } : {};
  return new World({
    conversations: ids.map((id, index) => ({
      ...(id === 'D' ? direct(id) : space(id, `Space ${id}`)),
      ...(index === 1 && undated),
    })),
    messages,
    muted: chance(0.4) ? [`spaces/${pick(ids)}`] : [],
    indexDelayMs: (one) => delays.get(one) ?? 0,
    quietReplies: chance(0.5),
    searchOmitsDirect: chance(0.4),
    searchSeesAll: chance(0.15),
    storeDelayMs: chance(0.5) ? (one) => storeDelays.get(one) ?? 0 : undefined,
    earlyActivity: chance(0.5),
    slip: chance(0.4) ? randomSlips(roll, 0.1) : undefined,
    ...randomQuirks(roll),
  });
}

/** A day of `count` messages in 200 conversations, a tenth of them from apps. One space in twenty is muted. */
export function busyDay(seed, { hours, burst, count = 2000, conversations = 200, mentions }) {
  const roll = dice(seed);
  const ids = Array.from({ length: conversations }, (_, index) => (index % 4 ? `S${index}` : `D${index}`));
  const places = new Map();
  while (places.size < count) {
    let second = 3600 * ((24 - hours) / 2) + 10 + roll.random() * (hours * 3600 - 900);
    const id = burst > 1 ? ids[Math.floor(roll.random() ** 3 * ids.length)] : roll.pick(ids);
    for (let left = roll.between(1, 2 * burst - 1); left > 0 && places.size < count; left--) {
      places.set(Math.min(second, 86_000 + roll.random()), id);
      second += 5 + roll.random() * 80;
    }
  }
  const old = ids.map((id, index) => message(id, 'old', -3600 * (index + 1), { sender: index % 2 ? ANA : SAM }));
  return new World({
    conversations: ids.map((id) => (id.startsWith('S') ? space(id, `Space ${id}`) : direct(id))),
    messages: [...old, ...traffic(roll, [...places.keys()], (second) => places.get(second), { apps: 0.1, mentions })],
    muted: ids.filter((_, index) => index % 20 === 19).map((id) => `spaces/${id}`),
  });
}
