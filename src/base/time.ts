/** Nanoseconds since 1970. Chat's times carry microseconds, which a Date would drop. */
export type Instant = bigint;

/** From `since`, up to but not including `until`. An end that is left out is open. */
export interface Range {
  since?: Instant;
  until?: Instant;
}

/** A range as it is kept in JSON. */
export interface StoredRange {
  since?: string;
  until?: string;
}

export const MICROSECOND: Instant = 1_000n;
export const MILLISECOND: Instant = 1_000_000n;

export const SECOND_MS = 1_000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)$/;

export function isTimestamp(text: string): boolean {
  return RFC_3339.test(text) && !Number.isNaN(Date.parse(text));
}

export function parseInstant(text: string | undefined): Instant | undefined {
  const match = RFC_3339.exec(text ?? '');
  if (!match) return undefined;
  const ms = Date.parse(`${match[1]}${match[3]}`);
  return Number.isNaN(ms) ? undefined : fromMs(ms) + nanosOfFraction(match[2]);
}

export function nanosOfFraction(digits: string | undefined): bigint {
  // By way of a number, since a BigInt is slow to make from text, and every message's time comes through here.
  return BigInt(Number((digits ?? '').padEnd(9, '0')));
}

export function formatInstant(instant: Instant): string {
  const second = 1_000n * MILLISECOND;
  const nanos = ((instant % second) + second) % second;
  const fraction = String(nanos)
    .padStart(9, '0')
    .replace(/(000)+$/, '');
  return `${new Date(toMs(instant - nanos)).toISOString().slice(0, 19)}${fraction && `.${fraction}`}Z`;
}

export function formatBound(bound: Instant | undefined): string | undefined {
  return bound === undefined ? undefined : formatInstant(bound);
}

export function fromMs(ms: number): Instant {
  return BigInt(Math.floor(ms)) * MILLISECOND;
}

export function toMs(instant: Instant): number {
  return Number(instant / MILLISECOND);
}

export function compareInstants(a: Instant, b: Instant): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function latest(...instants: (Instant | undefined)[]): Instant | undefined {
  return instants.reduce((a, b) => (a === undefined || (b !== undefined && b > a) ? b : a), undefined);
}

export function earliest(first: Instant, ...others: (Instant | undefined)[]): Instant {
  return others.reduce<Instant>((a, b) => (b !== undefined && b < a ? b : a), first);
}

export function isNewestFirst(instants: Instant[]): boolean {
  return instants.every((instant, index) => instant <= (instants[index - 1] ?? instant));
}

/** Newest first, but that neighbours may be swapped, as those of a search sometimes are. */
export function isNearlyNewestFirst(instants: Instant[]): boolean {
  return instants.every((instant, index) => instant <= (instants[index - 2] ?? instant));
}

export function contains({ since, until }: Range, instant: Instant): boolean {
  return (since === undefined || instant >= since) && (until === undefined || instant < until);
}

export function storeRange({ since, until }: Range): StoredRange {
  return { since: formatBound(since), until: formatBound(until) };
}

export function loadRange({ since, until }: StoredRange): Range {
  return { since: parseInstant(since), until: parseInstant(until) };
}
