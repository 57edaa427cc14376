import type { JsonObject } from '../../base/json.ts';
import { conversationIdOf } from '../../model/links.ts';
import type { Message } from '../../model/records.ts';
import { KNOWN_TOOLS } from '../../model/tools.ts';
import { Scan } from '../scan.ts';
import type { ArchiveStore } from '../store.ts';
import { OWNER, ROOMS } from './cast.ts';
import { playScenes } from './messages.ts';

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
export function openDemo(nowMs: number): ArchiveStore {
  const played = playScenes(nowMs);
  const messagesIn = (conversationId: string): Message[] =>
    played.map(({ message }) => message).filter(({ messageId }) => conversationIdOf(messageId) === conversationId);
  const ids = [...new Set(played.map(({ message }) => conversationIdOf(message.messageId)))];
  const unread = new Set(played.filter((one) => one.unread).map((one) => one.message.messageId));
  const rooms = new Map(Object.values(ROOMS).map((room) => [room.conversationId, room]));
  const isMuted = (conversationId: unknown): boolean => conversationId === ROOMS.vendors.conversationId;

  return {
    owner: { email: OWNER.email, userId: OWNER.userId },
    conversations: ids.map((conversationId) => ({
      conversationId,
      displayName: rooms.get(conversationId)?.name,
      conversationType: rooms.get(conversationId)?.type,
      lastActiveTimestamp: messagesIn(conversationId)[0]?.createTime,
    })),
    messages: new Scan(ids, (id) => messagesIn(id).map((message) => [message, () => ({ load: () => message })])),
    live: {
      // As blind as Google's search.
      isSearchable: ({ messageId, sender }) => sender?.userType !== 'APP' && !isMuted(conversationIdOf(messageId)),
      isUnread: (message) => unread.has(message.messageId),
      memberships(conversationId) {
        const { name, members = [] } = rooms.get(conversationId) ?? {};
        return members.map((member, seat) => ({ member, role: (name && ROLES[seat]) || 'MEMBER' }));
      },
      notificationSettings: ({ conversationId, threadId }) =>
        threadId
          ? { followState: 'FOLLOWED' }
          : { notificationSetting: 'ALL', muteSetting: isMuted(conversationId) ? 'MUTED' : 'UNMUTED' },
      tools: [...KNOWN_TOOLS].map(([name, { effect, sends }]) => ({
        name,
        description: DESCRIPTIONS[name],
        inputSchema: schemaOf(sends.map((path) => path.split('.'))),
        annotations: { readOnlyHint: effect === 'read' },
      })),
    },
  };
}
