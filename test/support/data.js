// Made-up records, and seeded histories of them.
import { timestamp } from './world/time.js';

const person = (id, displayName, name) => ({
  userId: `users/${id}`,
  displayName,
  email: `${name}@example.com`,
  userType: 'HUMAN',
});

export const SAM = person(100, 'Sam Rivera', 'sam');
export const ANA = person(101, 'Ana Silva', 'ana');
export const BEN = person(102, 'Ben Okafor', 'ben');
export const BOT = { userId: 'users/900', displayName: 'Pipeline', userType: 'APP' };

export const START_MS = Date.UTC(2026, 2, 1, 12);

/** The time so many seconds after START_MS, to the microsecond. */
export const at = (seconds) => timestamp(START_MS, seconds * 1e6);

export const space = (id, displayName) => ({
  conversationId: `spaces/${id}`,
  displayName,
  conversationType: 'NAMED_SPACE',
});
export const direct = (id) => ({ conversationId: `spaces/${id}`, conversationType: 'DIRECT_MESSAGE' });

/** `replyTo` is the ID of the thread's first message. */
export function message(spaceId, id, seconds, { replyTo, ...fields } = {}) {
  const thread = replyTo ?? id;
  return {
    messageId: `spaces/${spaceId}/messages/${thread}.${id}`,
    threadId: `spaces/${spaceId}/threads/${thread}`,
    plaintextBody: `text ${id}`,
    sender: ANA,
    createTime: at(seconds),
    ...(replyTo && { threadedReply: true }),
    ...fields,
  };
}

export const series = (spaceId, length, fields = () => ({})) =>
  Array.from({ length }, (_, index) => message(spaceId, `m${index}`, index * 60, fields(index)));

export const mentionOf = (user) =>
  `<chat-user data-user="${user.userId}" data-display-name="${user.displayName}"></chat-user>`;

export const idsOf = (messages) => messages.map(({ messageId }) => messageId);
export const shortIds = (messages) => messages.map(({ messageId }) => messageId.split('.').at(-1));

/** Numbers from 0 up to 1, the same for the same seed. */
export function seeded(seed) {
  let state = (Math.imul(seed + 1, 2_654_435_761) >>> 0) % 2_147_483_646 || 1;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return (state - 1) / 2_147_483_646;
  };
}

const WORDS =
  'the a we should before after staging review build cache query today customer fix test plan notes ready waiting merge branch latency rollout meeting'.split(
    ' ',
  );
const TOUCHES = ['**today**', '`retry()`', 'https://example.com/a/b', '了解です', '🎉', 'café', mentionOf(BEN)];

/** Ways that messages come: how many in a burst, the seconds between them, and the silence after. */
export const RHYTHMS = {
  conversations: (random, wait) => ({
    size: 3 + wait(40),
    step: 10 + random() * 90,
    silence: wait(random() < 0.03 ? 2e6 : 20_000),
  }),
  'log-normal': (random) => {
    const spread = (median, sigma) =>
      median * Math.exp(sigma * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
    return { size: spread(25, 1), step: spread(40, 0.7), silence: spread(30_000, 1) };
  },
  incidents: (random, wait) => ({ size: 800 + random() * 3000, step: 1 + random() * 15, silence: wait(2e7) }),
  'heavy-tailed': (random, wait) => ({
    size: Math.min(3000, 8 / (1 - random()) ** 1.2),
    step: 1 + wait(20),
    silence: Math.min(3e7, 2000 / (1 - random()) ** 1.3),
  }),
};

/** A bursty history, newest first, spread over the given spaces. One message in fifty says "deploy". */
export function history(seed, length, spaceIds, rhythm = RHYTHMS.conversations) {
  const random = seeded(seed);
  const wait = (mean) => -Math.log(1 - random()) * mean;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const messages = [];
  for (let seconds = 0; messages.length < length; ) {
    const { size, step, silence } = rhythm(random, wait);
    const spaceId = pick(spaceIds);
    for (let index = 0; index < size && messages.length < length; index++) {
      seconds -= wait(step);
      const words = Array.from({ length: 4 + random() * 24 }, () => pick(random() < 0.03 ? TOUCHES : WORDS));
      const plaintextBody = `${words.join(' ')}${random() < 0.02 ? ' deploy' : ''}`;
      messages.push(message(spaceId, `h${messages.length}`, seconds, { plaintextBody, sender: pick([SAM, ANA, BEN]) }));
    }
    seconds -= silence;
  }
  return messages;
}
