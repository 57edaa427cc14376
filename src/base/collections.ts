/** As `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The last item of each key, in the place of the first. */
export function uniqueBy<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** Starts a generator now. Returns a promise for its first step, and a generator of all its items. */
export function startNow<T>(items: AsyncGenerator<T>): [arrival: Promise<unknown>, items: AsyncGenerator<T>] {
  const first = items.next();
  first.catch(() => {});
  async function* all(): AsyncGenerator<T> {
    try {
      const { done, value } = await first;
      if (!done) yield value;
      yield* items;
    } finally {
      await items.return(undefined);
    }
  }
  return [first, all()];
}
