import type { NameOf } from '../model/body/body.ts';
import { relevanceTo } from '../model/query/relevance.ts';
import type { Term } from '../model/query/term.ts';
import type { Found, Ref } from './store.ts';

const BATCH = 100;

/** The best matches first. Equal ones keep the order in which they came. */
export async function* byRelevance(
  batches: AsyncIterable<Found[]>,
  term: Term,
  nameOf: NameOf,
): AsyncGenerator<Found[]> {
  const scoreOf = relevanceTo(term, nameOf);
  const ranked: { score: number; ref: Ref }[] = [];
  for await (const batch of batches)
    for (const { message, ref } of batch) ranked.push({ score: scoreOf(message), ref });
  ranked.sort((a, b) => b.score - a.score);
  for (let at = 0; at < ranked.length; at += BATCH)
    yield ranked.slice(at, at + BATCH).map(({ ref }) => ({ message: ref.load(), ref }));
}
