import { holdsPart, withoutHash } from '../../model/names.ts';
import { describe, narrowed, partsOf, type Term } from '../../model/query/term.ts';
import type { Conversation, Message } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';
import { DryRunStop } from '../guard.ts';
import type { Listing } from '../paging/listing.ts';
import { type Branch, branchesOf } from './branches.ts';
import { searchListing } from './listing.ts';
import { noteUnmatchedSpaces, placedTerm, type Query, spacesIn } from './query.ts';

const SPACES_SEARCHED = 5;

/** From the service and not the cache: a space joined a minute ago may be the sixth. */
async function spacesMatching(chat: ChatContext, term: Term): Promise<Conversation[]> {
  const spaces = spacesIn(term);
  if (spaces.length === 0 || chat.isDryRun) return [];
  const { listed, found } = await chat.directory.lookUp(spaces.map(withoutHash));
  const matches = [
    ...listed.filter(({ displayName }) => spaces.some((text) => holdsPart(displayName, text))),
    ...found,
  ];
  noteUnmatchedSpaces(chat, term, matches);
  return [...new Map(matches.map((match) => [match.conversationId, match])).values()];
}

/** The service may match only whole words, as they are spelt. Where the text is not that, it gets the names themselves. */
function namesToSend(text: string, matches: Conversation[]): string[] {
  const names = matches.flatMap(({ displayName = '' }) => (holdsPart(displayName, text) ? displayName : []));
  return names.every((name) => ` ${name.toLowerCase()} `.includes(` ${text.toLowerCase()} `)) ? [text] : names;
}

/** The service searches only five matching spaces, so more are searched one by one. */
async function branchListing(
  chat: ChatContext,
  { parameters, times, rest }: Branch,
  { range }: Query,
  spaces: Conversation[],
): Promise<Listing<Message>> {
  const { spaceDisplayNames: typed = [], conversationId } = parameters;
  const isMany = spaces.length > SPACES_SEARCHED;
  const spaceDisplayNames = isMany ? typed : typed.flatMap((text) => namesToSend(text, spaces));
  const listing = searchListing(chat, { ...parameters, spaceDisplayNames }, range);
  const ids = spaces.map((space) => space.conversationId);
  return {
    ...listing,
    fetch: (request) => listing.fetch({ ...request, range: narrowed(request.range, times) }),
    query: [listing.query, describe(rest)],
    keep: partsOf('and', rest).length > 0 ? (await import('./local-filter.ts')).messageFilter(chat, rest) : undefined,
    sources: isMany ? ids.filter((id) => !conversationId || id === conversationId) : listing.sources,
  };
}

/** A query as the service runs it. */
export async function serviceSearch(chat: ChatContext, query: Query): Promise<Listing<Message>> {
  const branches = branchesOf(placedTerm(query));
  const spaces = await spacesMatching(chat, query.term);
  const listings = await Promise.all(branches.map((branch) => branchListing(chat, branch, query, spaces)));
  const [first, ...others] = listings as [Listing<Message>, ...Listing<Message>[]];
  if (others.length === 0) return first;
  if (chat.isDryRun) await showDryRun(chat, listings);
  return (await import('../paging/union.ts')).unionOf(chat, [first, ...others]);
}

/** A dry run stops at the first call. This shows those that would have run beside it too. */
async function showDryRun({ signal }: ChatContext, listings: Listing<Message>[]): Promise<never> {
  const stops = await Promise.all(
    listings.map(({ fetch, range = {}, largestPage: size }) =>
      fetch({ range, size, signal }).catch((stop: DryRunStop) => stop),
    ),
  );
  throw new DryRunStop(stops.flatMap((stop) => (stop instanceof DryRunStop ? stop.calls : [])));
}
