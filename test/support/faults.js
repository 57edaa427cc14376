// The ways in which the test server can misbehave.
import { gzipSync } from 'node:zlib';
import { reply } from './server.js';
import { randomQuirks, randomSlips } from './simulation.js';

const BOMB = gzipSync(Buffer.alloc(65 * 1024 * 1024, ' '));

/** Each value in a payload, as its holder and key. */
const slotsOf = (value) =>
  Object.entries(value).flatMap(([key, inner]) => [
    [value, key],
    ...(inner && typeof inner === 'object' ? slotsOf(inner) : []),
  ]);

/** A reply that merely lacks one of these is a true reply about another world, which no client could tell. */
const MEANINGFUL =
  /^(messages|conversations|memberships|tools|nextPageToken|createTime|threadId|threadedReply|displayName|conversationType|sender|userId|member)$/;

/** An empty first page of a search, or of a filtered list of conversations, is a true reply about another world too. */
function mayBeEmpty(tool, { pageToken, spaceNameQuery, participants }) {
  const isSearch = tool === 'search_messages' || Boolean(spaceNameQuery || participants);
  return Boolean(pageToken) || !isSearch;
}

/** Each request slips once at most. A fault can swallow the true reply between two slips, which would then agree. */
function slipsFor(roll) {
  const slip = randomSlips(roll, roll.pick([0.1, 0.5]), mayBeEmpty);
  const slipped = new Set();
  return (tool, args) => {
    const request = JSON.stringify([tool, args]);
    const kind = slipped.has(request) ? undefined : slip(tool, args);
    if (kind) slipped.add(request);
    return kind;
  };
}

/** Settings of the world under which every command has to be right. */
export function randomSwitches(roll) {
  return {
    ...randomQuirks(roll),
    slip: roll.chance(0.4) ? slipsFor(roll) : undefined,
    storeDelayMs: roll.pick([0, 0, 2000, 5000]),
    earlyActivity: roll.chance(0.5),
  };
}

export function faultsFor(random, pick, oauth) {
  const changed = (change) => async (_request, real) => {
    const answer = await real();
    return { ...answer, ...change(answer) };
  };
  const mutated = (mutate) =>
    changed(({ body }) => {
      const parsed = JSON.parse(body);
      mutate(slotsOf(parsed.result?.structuredContent ?? {}));
      return { body: JSON.stringify(parsed) };
    });
  const wrongType = mutated((slots) => {
    const [holder = {}, key] = pick(slots) ?? [];
    const kind = (value) => (Array.isArray(value) ? 'list' : typeof value);
    const values = ['odd', 7, ['odd'], { odd: 1 }].filter((value) => kind(value) !== kind(holder[key]));
    holder[key] = pick(key === 'conversationType' ? values.slice(1) : values);
  });
  const missingField = mutated((slots) => {
    const [holder = {}, key] =
      pick(slots.filter(([owner, name]) => !MEANINGFUL.test(name) && !Array.isArray(owner))) ?? [];
    delete holder[key];
  });
  return [
    ...[wrongType, wrongType, missingField, missingField, reply.drop(), reply.after(reply.drop())],
    ...[
      reply.raw(503, ''),
      reply.after(reply.raw(502, '<html>')),
      reply.after(reply.error('Internal error encountered.')),
    ],
    changed(() => ({ cutAt: 0.1 + random() * 0.8 })),
    changed(({ body }) => ({ body: body.slice(0, body.length / 2) })),
    changed(({ body }) => ({ body: `data: ${body.slice(0, 40)}`, headers: { 'content-type': 'text/event-stream' } })),
    changed(() => ({ headers: { 'content-encoding': 'gzip' } })),
    (request) => reply.error('Quota', 429, { 'retry-after': pick(['', '1', '50', '3600', 'soon']) })(request),
    () => oauth.live.clear(),
    (...args) => (random() < 0.2 ? reply.after(reply.stall()) : reply.drop())(...args),
    (...args) =>
      (random() < 0.1
        ? reply.after(reply.raw(200, BOMB, { 'content-encoding': 'gzip' }))
        : reply.after(reply.raw(200, 'null')))(...args),
  ];
}
