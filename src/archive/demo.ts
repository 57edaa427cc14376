import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonObject } from '../base/json.ts';
import type { Message } from '../base/records.ts';
import { DAY_MS, formatInstant, fromMs, parseInstant } from '../base/time.ts';
import { openFolder } from './folder.ts';
import { type Holdings, heldInMemory } from './holdings.ts';

/** The part of the demo that an export would not have. */
interface DemoState {
  endsAt: string;
  unread: string[];
  memberships: Record<string, JsonObject[]>;
  tools: JsonObject[];
}

/** The made-up archive, moved by whole days so that it ends within the last one. */
export function openDemo(folder: string, nowMs: number): Holdings<Message> {
  const stored = openFolder(folder);
  const state: DemoState = JSON.parse(readFileSync(join(folder, 'demo.json'), 'utf8'));
  const shift = fromMs(Math.floor((nowMs - Date.parse(state.endsAt)) / DAY_MS) * DAY_MS);
  const moved = (time: string | undefined): string => formatInstant((parseInstant(time) ?? 0n) + shift);
  const unread = new Set(state.unread);

  return {
    owner: stored.owner,
    conversations: stored.conversations.map((one) => ({ ...one, lastActiveTimestamp: moved(one.lastActiveTimestamp) })),
    ...heldInMemory((conversationId) =>
      [...stored.scan(conversationId)].map(([message]) => ({ ...message, createTime: moved(message.createTime) })),
    ),
    live: {
      isUnread: (message) => unread.has(message.messageId),
      memberships: (conversationId) => state.memberships[conversationId] ?? [],
      notificationSettings: ({ threadId }) =>
        threadId ? { followState: 'FOLLOWED' } : { notificationSetting: 'ALL', muteSetting: 'UNMUTED' },
      tools: state.tools,
    },
  };
}
