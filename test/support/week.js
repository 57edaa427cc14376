// A made-up week of work that ends at START_MS.
import { ANA, BEN, BOT, direct, mentionOf, message, SAM, seeded, space } from './data.js';

const WEEK = 7 * 86_400;

/**
 * Sam is in `threads` threads over `spaces` spaces, which hold `others` more messages. `elsewhere` messages are in a
 * space where Sam never writes, and there are `direct` direct messages.
 */
export function workingWeek(seed, { threads, spaces, others = 0, elsewhere = 0, direct: directs = 0 }) {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const spaceIds = Array.from({ length: spaces }, (_, index) => `S${index}`);
  const directIds = Array.from({ length: directs }, (_, index) => `D${index}`);
  const messages = [];
  function say(where, seconds, fields) {
    const id = `w${messages.length}`;
    const isMention = fields.sender !== SAM && fields.sender !== BOT && random() < (fields.replyTo ? 0.08 : 0.002);
    messages.push(
      message(where, id, Math.round(seconds * 1000) / 1000, {
        ...(isMention && { plaintextBody: mentionOf(SAM) }),
        ...fields,
      }),
    );
    return id;
  }
  const times = (count, span) => Array.from({ length: count }, () => -700 - random() * span).sort((a, b) => a - b);

  for (let thread = 0; thread < threads; thread++) {
    const where = spaceIds[thread % spaces];
    const turns = times(2 + Math.floor(random() * 6), WEEK * (random() < 0.2 ? 2 : 1));
    const own = Math.floor(random() * turns.length);
    let replyTo;
    for (const [turn, seconds] of turns.entries()) {
      const id = say(where, seconds, { replyTo, sender: turn === own ? SAM : pick([ANA, ANA, BEN, BEN, SAM, BOT]) });
      replyTo ??= id;
    }
  }
  for (const seconds of times(others, WEEK)) say(pick(spaceIds), seconds, { sender: pick([ANA, BEN]) });
  for (const seconds of times(elsewhere, WEEK)) say('Busy', seconds, { sender: pick([ANA, BEN]) });
  for (const where of directIds) {
    for (const seconds of times(1 + Math.floor(random() * 12), 1.5 * WEEK))
      say(where, seconds, { sender: pick([ANA, SAM]) });
  }
  return { conversations: [...[...spaceIds, 'Busy'].map((id) => space(id, id)), ...directIds.map(direct)], messages };
}
