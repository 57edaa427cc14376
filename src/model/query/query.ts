import { conversationIdOf, type Place, placeId } from '../links.ts';
import type { TypedRange } from '../time-input.ts';
import { allOf, assuming, leaf, placesNamedBy, type Term, type Verdict } from './term.ts';

/** A search with its people, places and times resolved. The place and range that every match lies in stand apart. */
export interface Query {
  term: Term;
  place?: Place;
  range: TypedRange;
}

export type PlacedQuery = Query & { place: Place };

/** The term with the place put back into it. */
export function placedTerm({ term, place }: Pick<Query, 'term' | 'place'>): Term {
  return place ? allOf([leaf('in', placeId(place)), term]) : term;
}

/** Whether the messages of a place lie in the conversation or thread with this ID. Undefined if only some do. */
function liesIn({ conversationId, threadId }: Place, id: string): Verdict {
  if (id === conversationId || id === threadId) return true;
  return conversationIdOf(id) === conversationId && !threadId ? undefined : false;
}

/** What the query asks of each place that it is confined to. Undefined if a match can lie anywhere. */
export function splitByPlace(query: Query): PlacedQuery[] | undefined {
  if (query.place) return [{ ...query, place: query.place }];
  // Sorted, so that a page token holds whatever order the places are named in.
  const ids = placesNamedBy(query.term)?.sort();
  return ids?.flatMap((id) => {
    const conversationId = conversationIdOf(id);
    const place = { conversationId, threadId: id === conversationId ? undefined : id };
    const rest = assuming(query.term, ({ kind, value }) => (kind === 'in' ? liesIn(place, value) : undefined));
    if (rest === false) return [];
    return { place, range: query.range, term: rest === true ? allOf([]) : rest };
  });
}
