// A made-up account of some size, at START_MS.
import { ANA, at, BEN, BOT, direct, history, mentionOf, message, SAM, START_MS, seeded, space } from './data.js';
import { workingWeek } from './week.js';
import { World } from './world/world.js';

const CAI = { ...ANA, userId: 'users/103', displayName: 'Cai Wu', email: 'cai@example.com' };
const colleague = (index) => ({
  ...ANA,
  userId: `users/${200 + index}`,
  displayName: `Colleague ${index}`,
  email: `c${index}@example.com`,
});
const members = (...people) => [SAM, ...people].map((member) => ({ member, role: 'MEMBER' }));

/** A rhythm of single messages, about five minutes apart. */
export const STEADY = () => ({ size: 1000, step: 300, silence: 0 });

/**
 * 300 spaces called "Team N", of which 12 are active; Ops, with a long history; three called "Release …"; direct
 * messages, with Ana among others; and a group chat. The last `unreadHours` are unread.
 */
export function office(seed, { unreadHours = 20, rhythm, more = [], ...quirks } = {}) {
  const random = seeded(seed);
  const week = workingWeek(seed, { threads: 12, spaces: 12, others: 25, direct: 6 });
  const others = (id) => (id === 'D0' ? ANA : colleague(Number(id.slice(1))));
  const inDirect = ({ messageId, sender }) => /^spaces\/(D\d+)/.exec(sender === ANA ? messageId : '')?.[1];
  const releases = ['Train', 'Notes', 'Blockers'].map((name, index) => space(`R${index}`, `Release ${name}`));
  const older = history(seed, 3000, ['Ops', 'Ops', 'R0', 'R1', 'R2'], rhythm).map((one) => ({
    ...one,
    createTime: new Date(Date.parse(one.createTime) - 31 * 86_400_000).toISOString(),
  }));
  const world = new World({
    conversations: [
      ...Array.from({ length: 300 }, (_, index) => space(`S${index}`, `Team ${index}`)),
      space('Ops', 'Ops'),
      ...releases,
      ...Array.from({ length: 6 }, (_, index) => direct(`D${index}`)),
      { conversationId: 'spaces/G', conversationType: 'GROUP_CHAT' },
    ],
    members: {
      ...Object.fromEntries(
        Array.from({ length: 6 }, (_, index) => [`spaces/D${index}`, members(others(`D${index}`))]),
      ),
      'spaces/G': members(BEN, CAI),
    },
    messages: [
      ...week.messages.map((one) => ({
        ...one,
        sender: inDirect(one) ? others(inDirect(one)) : one.sender,
        plaintextBody: `${one.plaintextBody}${random() < 0.4 ? ' deploy' : ''}`,
      })),
      ...older,
      ...Array.from({ length: 300 }, (_, index) =>
        message(`S${index}`, 'first', -(40 + random() * 300) * 86_400, { plaintextBody: 'deploy' }),
      ),
      message('D0', 'hello', -4000),
      message('G', 'lunch', -3000, { sender: CAI }),
      message('S0', 'build', -900, { sender: BOT }),
      message('S1', 'ask', -2000, { plaintextBody: `${mentionOf(SAM)} deploy?` }),
      ...more,
    ],
    now: () => START_MS,
    ...quirks,
  });
  world.readUpTo(at(-unreadHours * 3600));
  return world;
}
