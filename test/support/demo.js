// The demo's made-up data, as the test server takes it.
import { playScenes } from '../../src/archive/demo/messages.ts';
import { openDemo } from '../../src/archive/demo/store.ts';

export function demoWorld(nowMs) {
  const demo = openDemo({ now: () => nowMs });
  const ids = demo.conversations.map(({ conversationId }) => conversationId);
  const messages = playScenes(nowMs).map(({ message }) => message);
  return {
    conversations: demo.conversations.map(({ lastActiveTimestamp, ...conversation }) => conversation),
    messages,
    indexDelayMs: 0,
    members: Object.fromEntries(ids.map((id) => [id, demo.live.memberships(id)])),
    owner: messages.find(({ sender }) => sender.userId === demo.owner.userId).sender,
  };
}
