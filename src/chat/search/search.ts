import { usageError } from '../../base/errors.ts';
import type { Place } from '../../model/links.ts';
import { APPS } from '../../model/people.ts';
import type { Conversation, Message } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import type { ChatContext } from '../context.ts';
import { holdsPart, withoutHash } from '../names/matching.ts';
import { pagesAt } from '../names/places.ts';
import type { Listing, ListOptions } from '../paging/listing.ts';
import { paginate } from '../paging/paginate.ts';
import { type Filters, isNamedLike, noteUnmatchedSpaces, type Query, resolveFilters } from './filters.ts';
import { type SearchParameters, searchListing } from './listing.ts';
import { residualFilter } from './local-filter.ts';
import { omitting, readMatches, searchWithin } from './reading.ts';

const SPACES_SEARCHED = 5;

export interface SearchOptions extends ListOptions {
  /** Messages to give on either side of each hit. */
  context?: number;
  /** Reads the conversations, where Google's search would leave some messages out. */
  thorough?: boolean;
}

/** From the service and not the cache: a space joined a minute ago may be the sixth. */
async function spacesMatching(chat: ChatContext, spaces: string[]): Promise<Conversation[]> {
  const { listed, found } = await chat.directory.lookUp(spaces.map(withoutHash));
  const matches = [...listed.filter(({ displayName }) => isNamedLike(spaces, displayName)), ...found];
  noteUnmatchedSpaces(chat, spaces, matches);
  return [...new Map(matches.map((match) => [match.conversationId, match])).values()];
}

/** The service may match only whole words, as they are spelt. Where the text is not that, it gets the names themselves. */
function namesToSend(text: string, matches: Conversation[]): string[] {
  const names = matches.flatMap(({ displayName = '' }) => (holdsPart(displayName, text) ? displayName : []));
  return names.every((name) => ` ${name.toLowerCase()} `.includes(` ${text.toLowerCase()} `)) ? [text] : names;
}

/** The query as the service runs it. It searches only five matching spaces, so more are searched one by one. */
async function serviceSearch(chat: ChatContext, query: Query): Promise<Listing<Message>> {
  const { keywords, place, spaces, hasLink, mentionsMe, hasAttachment } = query;
  const matches = spaces.length > 0 && !chat.isDryRun ? await spacesMatching(chat, spaces) : [];
  const ids = matches.map((match) => match.conversationId);
  const parameters: SearchParameters = {
    keywords,
    conversationId: place?.conversationId,
    sender: query.sender === APPS ? undefined : query.sender,
    isUnread: query.unread,
    hasLink,
    mentionsMe,
    hasAttachment,
    conversationIncludesUser: query.with,
    spaceDisplayNames: ids.length > SPACES_SEARCHED ? spaces : spaces.flatMap((text) => namesToSend(text, matches)),
    conversationTypes: query.types,
  };
  const listing = searchListing(chat, parameters, query.range);
  return {
    ...listing,
    query: [listing.query, place?.threadId, query.notFrom, ...query.notIn],
    keep: residualFilter(chat, query),
    sources: matches.length > SPACES_SEARCHED ? ids.filter((id) => !place || id === place.conversationId) : undefined,
  };
}

function needsReading(chat: ChatContext, filters: Filters, query: Query, thorough: boolean | undefined): boolean {
  const { sender } = query;
  const isApp =
    sender === APPS || (sender && chat.directory.book.people.some(({ userId, isApp }) => isApp && userId === sender));
  if (chat.source === 'archive' || !(thorough || isApp)) return false;
  const why = thorough ? '--thorough reads' : "Google's search cannot see apps, so this reads";
  if (query.unread) {
    throw usageError(
      `${why} conversations, which does not tell what is unread.`,
      'Leave out --unread, or use `chatmcp read WHERE --unread`.',
    );
  }
  if (!filters.conversation && query.range.since === undefined) {
    throw usageError(`${why} every conversation, and needs to know how far.`, 'Add --since TIME or --in WHERE.');
  }
  return true;
}

export async function* searchMessages(
  chat: ChatContext,
  filters: Filters,
  options: SearchOptions,
): AsyncGenerator<Page<Message>> {
  const unplaced = await resolveFilters(chat, filters);
  const isThorough = needsReading(chat, filters, unplaced, options.thorough);

  async function* hitsIn(place?: Place): AsyncGenerator<Page<Message>> {
    const query = { ...unplaced, place };
    if (isThorough) return yield* readMatches(chat, query, options);
    const search = await serviceSearch(chat, query);
    if (place && !query.unread && chat.source !== 'archive' && !chat.isDryRun) {
      return yield* searchWithin(chat, { ...query, place }, search, options);
    }
    yield* omitting(paginate(chat, search, options), () => chat.source !== 'archive');
  }
  const hits = filters.conversation ? pagesAt(chat, filters.conversation, hitsIn) : hitsIn();
  yield* options.context === undefined
    ? hits
    : (await import('./neighbours.ts')).withContext(chat, hits, options.context);
}
