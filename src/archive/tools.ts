import { usageError } from '../base/errors.ts';
import { type JsonObject, listOf, objectOf, textOf } from '../base/json.ts';
import { MICROSECOND, parseInstant, type Range } from '../base/time.ts';
import { conversationIdOf } from '../model/links.ts';
import { holdsPart } from '../model/names.ts';
import { termOf } from '../model/query/filters.ts';
import { allOf, leaf, type Term } from '../model/query/term.ts';
import { CONVERSATION_TYPES, type Conversation } from '../model/records.ts';
import type { ToolResult, Tools } from '../model/tools.ts';
import type { Archive, Search } from './archive.ts';
import { unanswerable } from './facts.ts';
import type { LiveState } from './store.ts';

// The service's read tools, answered from an archive.

const USUAL_PAGE = 25;
const sizeOf = (args: JsonObject): number => Number(args.pageSize) || USUAL_PAGE;

/** As the service does, leaves out an empty list and an absent token. */
function listed(key: string, items: unknown[], nextPageToken: string | undefined): JsonObject {
  return { ...(items.length > 0 && { [key]: items }), ...(nextPageToken && { nextPageToken }) };
}

function pageIn(key: string, items: unknown[], args: JsonObject): JsonObject {
  const start = args.pageToken ? Number(/^at-(\d+)$/.exec(String(args.pageToken))?.[1]) : 0;
  if (Number.isNaN(start)) throw usageError('The page token is not from this export.', 'Start again without it.');
  const end = start + sizeOf(args);
  return listed(key, items.slice(start, end), end < items.length ? `at-${end}` : undefined);
}

function liveState({ store }: Archive, what: string): LiveState {
  if (store.live) return store.live;
  throw unanswerable(what, 'it holds only conversations and their messages');
}

async function conversationsWith(archive: Archive, people: string[]): Promise<Conversation[]> {
  const { conversations, store } = archive;
  const [person = '', ...others] = people;
  const kinds = others.length > 0 ? [] : [leaf('type', CONVERSATION_TYPES.dm)];
  if (store.live) return archive.conversationsIn(allOf([...kinds, ...people.map((one) => leaf('with', one))]));
  if (others.length > 0)
    throw unanswerable('several --participant flags', 'it does not record who is in a conversation');
  const search: Search = { term: allOf([...kinds, leaf('from', person)]), range: {}, order: 'newest' };
  const [{ messageId = '' } = {}] = await archive.first(search, 1);
  if (!messageId)
    throw unanswerable(`for ${person}`, 'they wrote in none of its direct messages, and it records no members');
  return conversations.filter(({ conversationId }) => conversationId === conversationIdOf(messageId));
}

async function searchConversations(archive: Archive, args: JsonObject): Promise<JsonObject> {
  const people = listOf(args.participants).map(String);
  const query = textOf(args.spaceNameQuery);
  const found = people.length > 0 ? await conversationsWith(archive, people) : archive.conversations;
  return pageIn(
    'conversations',
    query ? found.filter(({ displayName }) => holdsPart(displayName, query)) : found,
    args,
  );
}

function searchTerm(parameters: JsonObject): Term {
  const texts = (value: unknown): string[] => listOf(value).map(String);
  return termOf({
    keywords: texts(parameters.keywords),
    conversation: textOf(parameters.conversationId),
    sender: textOf(parameters.sender),
    with: textOf(parameters.conversationIncludesUser),
    spaces: texts(parameters.spaceDisplayNames),
    types: texts(parameters.conversationTypes),
    unread: Boolean(parameters.isUnread),
    mentionsMe: Boolean(parameters.mentionsMe),
    hasLink: Boolean(parameters.hasLink),
    hasAttachment: Boolean(parameters.hasAttachment),
  });
}

function rangeIn({ startTime, endTime }: JsonObject): Range {
  return { since: parseInstant(textOf(startTime)), until: parseInstant(textOf(endTime)) };
}

async function messagePage(archive: Archive, search: Omit<Search, 'order'>, args: JsonObject): Promise<ToolResult> {
  const pages = archive.pages(
    { ...search, order: 'newest' },
    { limit: sizeOf(args), pageToken: textOf(args.pageToken) },
  );
  const { records = [], next, whyIncomplete } = (await pages.next()).value ?? {};
  return { data: listed('messages', records, next), whyIncomplete };
}

export function archiveTools(archive: Archive): Tools {
  return {
    async call({ name, arguments: args }, { purpose } = {}) {
      switch (name) {
        case 'search_conversations':
          // Names can be looked up however much of the export is done.
          return {
            data: await searchConversations(archive, args),
            whyIncomplete: purpose ? undefined : archive.whyIncomplete,
          };
        case 'search_messages': {
          const parameters = objectOf(args.searchParameters);
          const search = {
            term: searchTerm(parameters),
            range: rangeIn(parameters),
            only: archive.store.live?.isSearchable,
          };
          return messagePage(archive, search, args);
        }
        case 'list_messages': {
          // Like the service, this tool leaves out its start time, where search includes it.
          const { since, until } = rangeIn(args);
          const term = leaf('in', String(args.threadId || args.conversationId));
          return messagePage(archive, { term, range: { since: since && since + MICROSECOND, until } }, args);
        }
        case 'list_memberships': {
          const live = liveState(archive, 'who is in a conversation');
          archive.checkHolds(String(args.conversationId));
          return { data: pageIn('memberships', live.memberships(String(args.conversationId)), args) };
        }
        case 'get_notification_settings':
          return { data: liveState(archive, 'about notifications').notificationSettings(args) };
        default:
          return { data: liveState(archive, name).write({ name, arguments: args }) };
      }
    },
    catalogue: async () => ({ data: { tools: liveState(archive, 'which tools there are').tools } }),
  };
}
