import { usageError } from '../base/errors.ts';
import { type JsonObject, listOf, objectOf, parseJson, textOf } from '../base/json.ts';
import { digest } from '../base/text.ts';
import { loadRange, type Range, type StoredRange, storeRange } from '../base/time.ts';
import type { Listing, Position } from './listing.ts';

const PREFIX = 'chatmcp2.';
const EARLIER_PREFIX = 'chatmcp1.';
/** In hexadecimal digits. Among 5,000 records that lie ahead and 5,000 given, two share one in 44,000 lists. */
const DIGEST_LENGTH = 10;

export interface PagingProgress {
  /** The chains that are not finished. */
  positions: Position[];
  /** Digests of records that lie ahead and were already given out. Unlike an offset, they hold when the list shifts. */
  given: Iterable<string>;
}

export function idDigest(id: string): string {
  return digest(id, DIGEST_LENGTH);
}

function storePosition({ window, ...rest }: Position): StoredRange & Omit<Position, 'window'> {
  return { ...storeRange(window ?? {}), ...rest };
}

function rangeIn(stored: unknown): Range {
  return loadRange({ since: textOf(objectOf(stored).since), until: textOf(objectOf(stored).until) });
}

function loadPosition(stored: unknown): Position {
  const { source, token } = objectOf(stored);
  return {
    source: textOf(source),
    window: rangeIn(stored),
    token: typeof token === 'string' ? token : undefined,
  };
}

const fingerprint = (listing: Listing<unknown>): string => digest(JSON.stringify(listing.query), 6);

/** The service's own token where that is enough, otherwise one of our own. Undefined at the end. */
export function resumeToken<T>(listing: Listing<T>, { positions, given }: PagingProgress): string | undefined {
  const [first] = positions;
  if (!first) return undefined;
  const digests = [...given].join('');
  const isWhole = !first.source && first.window?.since === undefined && first.window?.until === undefined;
  if (positions.length === 1 && isWhole && first.token && !digests && !listing.range?.moving) return first.token;

  const state = { query: fingerprint(listing), ...storeRange(listing.range ?? {}), at: positions.map(storePosition) };
  return (
    PREFIX +
    [Buffer.from(JSON.stringify(state)), Buffer.from(digests, 'hex')]
      .map((part) => part.toString('base64url'))
      .join('.')
  );
}

function partsOf(token: string): [state: JsonObject, digests: string | undefined] {
  const [head, tail] = token
    .slice(PREFIX.length)
    .split('.')
    .map((part) => Buffer.from(part, 'base64url'));
  return [objectOf(parseJson(String(head))), tail?.toString('hex')];
}

export function isTokenOf<T>(listing: Listing<T>, token: string): boolean {
  return token.startsWith(PREFIX) && partsOf(token)[0].query === fingerprint(listing);
}

/** Takes either kind of token. Our own also brings back the times that the first run resolved. */
export function resume<T>(listing: Listing<T>, token: string): PagingProgress & { listing: Listing<T> } {
  if (token.startsWith(EARLIER_PREFIX))
    throw usageError('The --page-token comes from an earlier release.', 'Start again without it.');
  if (!token.startsWith(PREFIX)) return { listing, positions: [{ token }], given: [] };

  const [state, digests] = partsOf(token);
  if (listOf(state.at).length === 0 || digests === undefined || digests.length % DIGEST_LENGTH !== 0) {
    throw usageError('The --page-token is damaged.', 'Give the nextPageToken whole, exactly as it was printed.');
  }
  if (state.query !== fingerprint(listing)) {
    throw usageError(
      'The --page-token comes from another query.',
      'Give it with the same command and filters as before.',
    );
  }
  return {
    listing: { ...listing, range: { ...rangeIn(state), moving: true } },
    positions: listOf(state.at).map(loadPosition),
    given: digests.match(new RegExp(`.{${DIGEST_LENGTH}}`, 'g')) ?? [],
  };
}
