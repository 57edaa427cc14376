// A made-up Monday morning at START_MS, for the commands that catch up.
import { setUp } from './cli.js';
import { ANA, at, BEN, BOT, direct, mentionOf, message, SAM, seeded, space } from './data.js';
import { simulatedClock } from './simulation.js';

export const HOUR = 3600;
export const DAY = 24 * HOUR;
export const MENTION = { plaintextBody: `${mentionOf(SAM)} DB down` };

/** The server's clock stands at the start, and `run` goes by it. All up to `readTo` has been read. */
export async function setUpMonday(t, { readTo = -3 * DAY, messages, ...contents }) {
  const own = message('Own', 'own', -20 * DAY, { sender: SAM });
  const conversations = [...contents.conversations, space('Own', 'Notes')];
  const made = await setUp(t, {
    bare: true,
    indexDelayMs: 0,
    ...contents,
    conversations,
    messages: [own, ...messages],
  });
  const clock = simulatedClock(made.world);
  made.world.readUpTo(at(readTo));
  const run = (...args) => made.user.inProcess(args, { clock });
  /** The JSON of a run that has to succeed, with the number of its requests. */
  async function json(...args) {
    made.server.requests.length = 0;
    const { code, stderr, json } = await run(...args);
    if (code !== 0) throw new Error(`Exit ${code}: ${stderr}`);
    return Object.defineProperty(json, 'requests', { value: made.server.requests.length });
  }
  return { ...made, clock, run, json };
}

/** `count` messages over six days in 150 conversations, a fifth of them direct. A tenth are from apps. */
export function busyWeek(seed, count) {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const ids = Array.from({ length: 150 }, (_, index) => (index % 5 ? `S${index}` : `D${index}`));
  const threads = new Map(ids.map((id) => [id, []]));
  const messages = Array.from({ length: count }, (_, index) => {
    const id = ids[index < ids.length ? index : Math.floor(random() ** 2 * ids.length)];
    const replyTo = id.startsWith('S') && random() < 0.4 ? pick(threads.get(id).slice(-3)) : undefined;
    if (!replyTo) threads.get(id).push(`m${index}`);
    const sender = id.startsWith('S') && random() < 0.12 ? BOT : pick([ANA, ANA, BEN, SAM]);
    const seconds = -6 * DAY * (1 - index / count) - 2 * HOUR;
    return message(id, `m${index}`, seconds, { replyTo, sender, ...(random() < 0.02 && MENTION) });
  });
  return {
    conversations: ids.map((id) => (id.startsWith('S') ? space(id, `Space ${id}`) : direct(id))),
    messages: [...ids.map((id) => message(id, 'old', -9 * DAY)), ...messages],
    muted: ids.filter((_, index) => index % 25 === 1).map((id) => `spaces/${id}`),
  };
}
