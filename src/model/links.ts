import { CONVERSATION_TYPES, type EnumValue } from './records.ts';

/** A conversation, or a thread or message in one. A message's place includes its thread. */
export interface Place {
  conversationId: string;
  threadId?: string;
  messageId?: string;
  /** Set where a link shows that it is a direct message. */
  isDirect?: boolean;
}

const ID = String.raw`[\w-]+`;
const RESOURCE = new RegExp(String.raw`^spaces/(${ID})(?:/threads/(${ID})|/messages/((${ID})(?:\.${ID})?))?/?$`);
const LINK_PATH = new RegExp(
  `(?:/room|/dm|/app/chat|#chat/space|#chat/dm)/(${ID})(?:(?:/topic|/thread)?/(${ID})(?:(?:/message)?/(${ID}))?)?/?$`,
);
/** Its parts need no escaping, which would take a twentieth of a large search's time. */
const USUAL_MESSAGE = new RegExp(String.raw`^spaces/(${ID})/messages/(${ID})\.(${ID})$`);
const CHAT_HOST = /^(?:https?:\/\/)?(?:chat|mail)\.google\.com\//i;

function place(space: string, thread?: string, message?: string): Place {
  const conversationId = `spaces/${space}`;
  return {
    conversationId,
    threadId: thread && `${conversationId}/threads/${thread}`,
    messageId: message && `${conversationId}/messages/${message}`,
  };
}

export function looksLikePlace(text: string): boolean {
  return /^(spaces\/|https?:\/\/)/i.test(text) || CHAT_HOST.test(text) || isWebhook(text);
}

export function isWebhook(text: string): boolean {
  return /^(https?:\/\/)?chat\.googleapis\.com\//i.test(text);
}

/** Reads a resource name, or a link copied from Chat. */
export function parsePlace(text: string): Place | undefined {
  const resource = RESOURCE.exec(text);
  if (resource?.[1]) return place(resource[1], resource[2] ?? resource[4], resource[3]);
  const link = CHAT_HOST.test(text) ? LINK_PATH.exec(text.replace(/\?[^#]*/g, '').replace(/[.,;)]{1,3}$/, '')) : null;
  if (!link?.[1]) return undefined;
  return {
    ...place(link[1], link[2], link[3] && `${link[2]}.${link[3]}`),
    isDirect: /^(#chat)?\/dm\//.test(link[0]) || undefined,
  };
}

/** The ID of the thread, or else of the conversation. */
export const placeId = ({ conversationId, threadId }: Place): string => threadId ?? conversationId;

/** The first message of thread T is T.T. */
export const firstMessageOf = (threadId: string): string => threadId.replace(/\/threads\/(.+)$/, '/messages/$1.$1');

export function conversationIdOf(resourceName: string): string {
  const end = resourceName.indexOf('/', 'spaces/'.length);
  return end < 0 ? resourceName : resourceName.slice(0, end);
}

export const conversationOf = ({ messageId }: { messageId: string }): string => conversationIdOf(messageId);

function pathOf(resourceName: string): string {
  const [, space = '', , item] = resourceName.split('/');
  return [space, ...(item?.split('.') ?? [])].map(encodeURIComponent).join('/');
}

/** The link that opens a conversation, thread or message in Chat. */
export function chatUrl(resourceName: string, conversationType?: EnumValue): string {
  const [, space, thread, message] = USUAL_MESSAGE.exec(resourceName) ?? [];
  const path = message ? `${space}/${thread}/${message}` : pathOf(resourceName);
  return `https://chat.google.com/${conversationType === CONVERSATION_TYPES.dm ? 'dm' : 'room'}/${path}`;
}

export function driveUrl(fileId: string): string {
  return `https://drive.google.com/open?id=${encodeURIComponent(fileId)}`;
}
