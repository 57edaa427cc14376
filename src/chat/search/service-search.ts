import { uniqueBy } from '../../base/collections.ts';
import { holdsPart, withoutHash } from '../../model/names.ts';
import { placedTerm, type Query } from '../../model/query/query.ts';
import { allOf, anyOf, describe, leaf, narrowed, partsOf, type Term } from '../../model/query/term.ts';
import { CONVERSATION_TYPES, type Conversation, type Message } from '../../model/records.ts';
import type { Page, ToolCall } from '../../model/tools.ts';
import type { Listing, ListOptions } from '../../paging/listing.ts';
import { prefetch } from '../../paging/prefetch.ts';
import { isTokenOf } from '../../paging/token.ts';
import { MOST_SEARCHED_APART, searchListing } from '../../service/search.ts';
import type { ChatContext } from '../context.ts';
import { DryRunStop } from '../guard.ts';
import { type Branch, branchesOf } from './branches.ts';
import { noteUnmatchedSpaces, spacesIn } from './query.ts';

const SPACES_SEARCHED = 5;
/** What a space is expected to hold, where the whole list is wanted. */
const HITS_IN_A_SPACE = 10;

/** From the service and not the cache: a space joined a minute ago may be the sixth. */
async function spacesMatching(chat: ChatContext, term: Term): Promise<Conversation[]> {
  const spaces = spacesIn(term);
  const { listed, found } = await chat.directory.lookUp(spaces.map(withoutHash));
  const matches = [
    ...listed.filter(({ displayName }) => spaces.some((text) => holdsPart(displayName, text))),
    ...found,
  ];
  noteUnmatchedSpaces(chat, term, matches);
  return uniqueBy(matches, (match) => match.conversationId);
}

/** The service may match only whole words, as they are spelt. Where the text is not that, it gets the names themselves. */
function namesToSend(text: string, matches: Conversation[]): string[] {
  const names = matches.flatMap(({ displayName = '' }) => (holdsPart(displayName, text) ? displayName : []));
  return names.every((name) => ` ${name.toLowerCase()} `.includes(` ${text.toLowerCase()} `)) ? [text] : names;
}

/** How the spaces that match `--space` are searched: by the service, each by itself, or all spaces with a filter here. */
type Way = 'byName' | 'apart' | 'filtered';

async function branchListing(
  chat: ChatContext,
  branch: Branch,
  { range }: Query,
  spaces: Conversation[],
  way: Way,
): Promise<Listing<Message>> {
  const { parameters, times } = branch;
  const { spaceDisplayNames: typed = [], conversationId, conversationTypes = [CONVERSATION_TYPES.space] } = parameters;
  const isFiltered = way === 'filtered' && typed.length > 0;
  const names = { byName: typed.flatMap((text) => namesToSend(text, spaces)), apart: typed, filtered: [] };
  const spaceDisplayNames = names[way];
  const rest = isFiltered ? allOf([branch.rest, anyOf(typed.map((text) => leaf('space', text)))]) : branch.rest;
  // A group chat can have a name too.
  const areAllSpaces = isFiltered && spaces.every((one) => one.conversationType === CONVERSATION_TYPES.space);
  const listing = searchListing(
    chat,
    { ...parameters, spaceDisplayNames, ...(areAllSpaces && { conversationTypes }) },
    range,
  );
  const ids = spaces.map((space) => space.conversationId);
  return {
    ...listing,
    fetch: (request) => listing.fetch({ ...request, range: narrowed(request.range, times) }),
    query: [listing.query, describe(rest)],
    keep: partsOf('and', rest).length > 0 ? (await import('./local-filter.ts')).messageFilter(chat, rest) : undefined,
    sources: way === 'apart' ? ids.filter((id) => !conversationId || id === conversationId) : listing.sources,
  };
}

async function listingFor(
  chat: ChatContext,
  query: Query,
  spaces: Conversation[],
  way: Way,
): Promise<Listing<Message>> {
  const branches = branchesOf(placedTerm(query));
  const listings = await Promise.all(branches.map((branch) => branchListing(chat, branch, query, spaces, way)));
  const [first, ...others] = listings as [Listing<Message>, ...Listing<Message>[]];
  if (others.length === 0) return first;
  const { signal, isDryRun } = chat;
  if (isDryRun)
    await showEveryCall(listings.map(({ fetch, range = {}, largestPage: size }) => fetch({ range, size, signal })));
  return (await import('../../paging/union.ts')).unionOf(chat, [first, ...others]);
}

/** The service searches only five matching spaces. A few more are cheap to search apart. */
function wayFor({ length }: Conversation[], { place }: Query): Way {
  if (length <= SPACES_SEARCHED) return 'byName';
  return length <= MOST_SEARCHED_APART || place ? 'apart' : 'filtered';
}

/** Whether filtering looks cheaper than a request for each space, going by its first page. */
async function paysToFilter(
  listing: Listing<Message>,
  first: Page<Message>,
  spaces: number,
  limit: number,
): Promise<boolean> {
  const hits = ((await listing.keep?.(first.records)) ?? first.records).length;
  const wanted = Math.min(limit, spaces * HITS_IN_A_SPACE);
  return !first.next || wanted / Math.max(hits, 0.5) <= spaces;
}

/** A query as the service runs it. With spaces in the cache, the search starts beside the check of which ones match. */
export async function serviceSearch(chat: ChatContext, query: Query, options: ListOptions): Promise<Listing<Message>> {
  const texts = spacesIn(query.term);
  if (texts.length === 0 || chat.isDryRun) return listingFor(chat, query, [], 'byName');
  const { book, isFresh } = chat.directory;
  async function start(spaces: Conversation[]): Promise<{ listing: Listing<Message>; first?: Promise<Page<Message>> }> {
    const listing = await listingFor(chat, query, spaces, wayFor(spaces, query));
    if (listing.sources || options.pageToken || wayFor(spaces, query) === 'apart') return { listing };
    const [first, started] = prefetch(listing, options, chat.signal);
    return { listing: started, first };
  }

  const guess = isFresh
    ? book.conversations.filter(({ displayName }) => texts.some((text) => holdsPart(displayName, text)))
    : [];
  const namesOf = (some: Conversation[]): string =>
    JSON.stringify(some.map((one) => [one.conversationId, one.displayName]).sort());
  const guessed = namesOf(guess);
  const [early, spaces] = await Promise.all([
    guess.length > 0 ? start(guess) : undefined,
    spacesMatching(chat, query.term),
  ]);
  const { listing, first } = early && guessed === namesOf(spaces) ? early : await start(spaces);
  if (wayFor(spaces, query) !== 'filtered') return listing;

  const apart = await listingFor(chat, query, spaces, 'apart');
  const { pageToken, limit } = options;
  const isApart = pageToken
    ? isTokenOf(apart, pageToken)
    : first && !(await paysToFilter(listing, await first, spaces.length, limit));
  return isApart ? apart : listing;
}

/** A dry run stops at the first call. This shows the first call of each piece of work, as they run side by side. */
export async function showEveryCall(work: Promise<unknown>[]): Promise<never> {
  const calls: ToolCall[] = [];
  for (const outcome of await Promise.allSettled(work)) {
    if (outcome.status === 'fulfilled') continue;
    if (!(outcome.reason instanceof DryRunStop)) throw outcome.reason;
    calls.push(...outcome.reason.calls);
  }
  throw new DryRunStop(calls);
}
