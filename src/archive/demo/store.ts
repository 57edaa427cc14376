import type { JsonObject } from '../../base/json.ts';
import type { Clock } from '../../base/system.ts';
import { conversationIdOf, conversationOf } from '../../model/links.ts';
import type { Message } from '../../model/records.ts';
import { KNOWN_TOOLS } from '../../model/tools.ts';
import { Scan } from '../scan.ts';
import type { ArchiveStore } from '../store.ts';
import { OWNER, ROOMS } from './cast.ts';
import { playScenes } from './messages.ts';
import { write } from './writes.ts';

const ROLES = ['MANAGER', 'ASSISTANT_MANAGER'];
const DESCRIPTIONS: Record<string, string> = {
  search_conversations: 'Finds conversations by name or participants.',
  search_messages: 'Finds messages by keywords and filters.',
  list_messages: 'Lists the messages of a conversation or thread, newest first.',
  list_memberships: 'Lists the people and apps in a conversation.',
  get_notification_settings: 'Shows how a conversation or thread notifies you.',
  send_message: 'Posts a message.',
  mark_as_read: 'Marks conversations and threads read.',
  mark_as_unread: 'Moves a read mark back.',
  update_notification_settings: 'Changes how a conversation or thread notifies you.',
};

function schemaOf(paths: string[][]): JsonObject {
  const fields = new Set(paths.map(([field]) => field));
  const within = (field: string | undefined): string[][] =>
    paths.flatMap(([first, ...rest]) => (first === field && rest.length > 0 ? [rest] : []));
  if (fields.size === 0) return {};
  return {
    type: 'object',
    properties: Object.fromEntries([...fields].map((field) => [field, schemaOf(within(field))])),
  };
}

/** The made-up workspace. Its latest message falls within the last 24 hours. */
export function openDemo(clock: Pick<Clock, 'now'>): ArchiveStore {
  const played = playScenes(clock.now());
  const messagesIn = (conversationId: string): Message[] =>
    played.map(({ message }) => message).filter((one) => conversationOf(one) === conversationId);
  const ids = [...new Set(played.map(({ message }) => conversationOf(message)))];
  const scan = new Scan(ids, (id) => messagesIn(id).map((message) => [message, () => ({ load: () => message })]));
  const rooms = new Map(Object.values(ROOMS).map((room) => [room.conversationId, room]));
  const isMuted = (conversationId: unknown): boolean => conversationId === ROOMS.vendors.conversationId;
  const lastActive = (conversationId: string): string | undefined => messagesIn(conversationId)[0]?.createTime;
  const conversations = ids.map((conversationId) => ({
    conversationId,
    displayName: rooms.get(conversationId)?.name,
    conversationType: rooms.get(conversationId)?.type,
    lastActiveTimestamp: lastActive(conversationId),
  }));

  return {
    owner: { email: OWNER.email, userId: OWNER.userId },
    conversations,
    messages: scan,
    live: {
      // As blind as Google's search.
      isSearchable: ({ messageId, sender }) => sender?.userType !== 'APP' && !isMuted(conversationIdOf(messageId)),
      isUnread: ({ messageId }) => played.some(({ message, unread }) => unread && message.messageId === messageId),
      memberships(conversationId) {
        const { name, members = [] } = rooms.get(conversationId) ?? {};
        return members.map((member, seat) => ({ member, role: (name && ROLES[seat]) || 'MEMBER' }));
      },
      notificationSettings: ({ conversationId, threadId }) =>
        threadId
          ? { followState: 'FOLLOWED' }
          : { notificationSetting: 'ALL', muteSetting: isMuted(conversationId) ? 'MUTED' : 'UNMUTED' },
      write(call) {
        const result = write(played, call, clock);
        for (const one of conversations) one.lastActiveTimestamp = lastActive(one.conversationId);
        scan.forget();
        return result;
      },
      tools: [...KNOWN_TOOLS].map(([name, { effect, sends }]) => ({
        name,
        description: DESCRIPTIONS[name],
        inputSchema: schemaOf(sends.map((path) => path.split('.'))),
        annotations: { readOnlyHint: effect === 'read' },
      })),
    },
  };
}
