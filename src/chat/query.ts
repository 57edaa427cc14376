import { usageError } from '../base/errors.ts';
import { fold, grouped } from '../base/text.ts';
import { conversationIdOf, type Place } from '../model/links.ts';
import type { Message } from '../model/records.ts';
import { parseRange } from '../model/time-input.ts';
import type { Page, Pages } from '../model/tools.ts';
import type { ChatContext } from './context.ts';
import { notFromFilter, resolvePerson } from './names/people.ts';
import { pagesAt, resolvePlace } from './names/places.ts';
import { withContext } from './neighbours.ts';
import type { Listing, ListOptions } from './paging/listing.ts';
import { paginate } from './paging/paginate.ts';
import { type SearchParameters, searchListing } from './search.ts';

const LONGEST_KEYWORDS = 1000;
const SPACES_SEARCHED = 5;

/** A search as the user put it. */
export interface Filters {
  keywords: string[];
  conversation?: string;
  spaces: string[];
  sender?: string;
  notFrom: string[];
  with?: string;
  unread?: boolean;
  mentionsMe?: boolean;
  hasLink?: boolean;
  hasAttachment?: boolean;
  since?: string;
  until?: string;
  types: string[];
}

type Filter = (messages: Message[]) => Message[] | Promise<Message[]>;

function where(test: (message: Message) => unknown): Filter {
  return (messages) => messages.filter(test);
}

function isNamedLike(spaces: string[], displayName: string | undefined): boolean {
  return spaces.some((text) => fold(displayName ?? '').includes(fold(text)));
}

/** From the service and not the cache: a space joined a minute ago may be the sixth. */
async function spacesMatching(chat: ChatContext, spaces: string[]): Promise<string[]> {
  const { listed, found } = await chat.directory.lookUp(spaces);
  const matches = [...listed.filter(({ displayName }) => isNamedLike(spaces, displayName)), ...found];
  return [...new Set(matches.map((match) => match.conversationId))];
}

function inSpacesNamed(chat: ChatContext, spaces: string[]): Filter {
  return async (messages) => {
    const { book } = chat.directory;
    const ids = messages.map((message) => conversationIdOf(message.messageId));
    if (ids.some((id) => !book.knows(id))) {
      await chat.directory.refresh('lookup', 0);
      book.noteUnlisted(ids);
    }
    return messages.filter((message) =>
      isNamedLike(spaces, book.conversation(conversationIdOf(message.messageId)).displayName),
    );
  };
}

/**
 * Turns filters into a listing. The service searches only five matching spaces, so more are searched one by one;
 * or, with `asOneSearch`, everything is searched and then filtered here.
 */
export async function prepareSearch(
  chat: ChatContext,
  filters: Filters,
  { asOneSearch = false, place: given }: { asOneSearch?: boolean; place?: Place } = {},
): Promise<Listing<Message>> {
  const { keywords, spaces, hasAttachment } = filters;
  const length = [...keywords.join('')].length;
  if (length > LONGEST_KEYWORDS) {
    throw usageError(`The keywords come to ${grouped(length)} characters.`, 'The service takes 1,000 at most.');
  }
  if (filters.with?.toLowerCase() === 'me') {
    throw usageError(
      '--with me would match every direct message and group chat.',
      'Use --type dm --type group for that.',
    );
  }

  const range = await parseRange(filters, chat.clock.now());
  const notFrom = filters.notFrom.map((text) => resolvePerson(chat, text));
  const sender = filters.sender && resolvePerson(chat, filters.sender);
  const conversationIncludesUser = filters.with && resolvePerson(chat, filters.with);
  const place = given ?? (filters.conversation ? await resolvePlace(chat, filters.conversation, 'read') : undefined);
  const parameters: SearchParameters = {
    keywords,
    conversationId: place?.conversationId,
    sender,
    isUnread: filters.unread,
    hasLink: filters.hasLink,
    mentionsMe: filters.mentionsMe,
    hasAttachment,
    conversationIncludesUser,
    spaceDisplayNames: spaces,
    conversationTypes: filters.types,
  };

  const local: Filter[] = [];
  if (place?.threadId) local.push(where((message) => message.threadId === place.threadId));
  // The service may ignore this one.
  if (hasAttachment) local.push(where((message) => message.attachments?.length));
  if (notFrom.length > 0) local.push(notFromFilter(chat, notFrom));

  const matches = spaces.length > 0 && !chat.isDryRun ? await spacesMatching(chat, spaces) : [];
  const isBeyondService = matches.length > SPACES_SEARCHED;
  if (isBeyondService && asOneSearch) {
    parameters.spaceDisplayNames = undefined;
    local.push(inSpacesNamed(chat, spaces));
  }

  const listing = searchListing(chat, parameters, range);
  async function keep(messages: Message[]): Promise<Message[]> {
    let kept = messages;
    for (const filter of local) kept = await filter(kept);
    return kept;
  }
  return {
    ...listing,
    query: [listing.query, place?.threadId, notFrom],
    keep: local.length > 0 ? keep : undefined,
    sources:
      isBeyondService && !asOneSearch ? matches.filter((id) => !place || id === place.conversationId) : undefined,
  };
}

export function searchMessages(
  chat: ChatContext,
  filters: Filters,
  options: ListOptions & { context?: number },
): Pages<Message> {
  async function* hitsIn(place?: Place): AsyncGenerator<Page<Message>> {
    yield* paginate(chat, await prepareSearch(chat, filters, { place }), options);
  }
  const hits = filters.conversation ? pagesAt(chat, filters.conversation, hitsIn) : hitsIn();
  return options.context === undefined ? hits : withContext(chat, hits, options.context);
}
