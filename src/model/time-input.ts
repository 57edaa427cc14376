import { type AppError, usageError } from '../base/errors.ts';
import {
  DAY_MS,
  fromMs,
  HOUR_MS,
  type Instant,
  MINUTE_MS,
  nanosOfFraction,
  type Range,
  SECOND_MS,
} from '../base/time.ts';
import { splitStamp } from './time-stamps.ts';
import { meaningsOf } from './time-zones.ts';

type Edge = keyof Range;

/** The milliseconds by which the clocks of the zone that was given are ahead of UTC, when they show this time. */
type Zone = (clockMs: number) => number;
type ClockFields = [year: number, monthIndex: number, day: number, hour: number, minute: number, second: number];

export interface TypedRange extends Range {
  /** The same words will mean another time later, as `2h` does. */
  moving?: boolean;
}

const UNITS: [name: RegExp, ms: number][] = [
  [/^ms$/, 1],
  [/^(s|secs?|seconds?)$/, SECOND_MS],
  [/^(m|mins?|minutes?)$/, MINUTE_MS],
  [/^(h|hrs?|hours?)$/, HOUR_MS],
  [/^(d|days?)$/, DAY_MS],
  [/^(w|wks?|weeks?)$/, 7 * DAY_MS],
];
const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[t ](\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?)?$/;
/** Seconds since 1970, or thousandths, millionths or billionths. git's raw form adds a zone, which changes nothing. */
const EPOCH = /^(?:@(?=\d{1,9}\b)|@?(?=\d{10}(?:\d{3}){0,3}\b))(\d{1,10})(?:[.,]?(\d{1,9}))?(?: [+-]\d{4})?$/;
const DAY_AND_MONTH = /(?<![\d:/.-])(\d\d?)[-/.](\d\d?)(?:[-/.](\d+))?(?![\d:])/;
const LONGEST_TIME_TEXT = 100;
const FORMS =
  'Use a form such as 2026-03-01, "2026-03-01 14:00", 2026-03, 90m, 7d, 6mo, yesterday, monday or "last week".';
const ZONE_FORMS = 'In its place, give an offset such as -0600, or a name such as America/Chicago.';

function tidy(text: string): string {
  return text
    .normalize('NFKC')
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/[\u2010-\u2015\u2212]/g, '-');
}

/** The milliseconds in `90m`, `1h30m` or `3 days`. */
function spanOf(text: string): number | undefined {
  let total = 0;
  const rest = text.replace(/(\d+(?:\.\d+)?) ?([a-z]+) ?/gy, (_, amount: string, unit: string) => {
    total += Number(amount) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN);
    return '';
  });
  return text && !rest && Number.isFinite(total) ? total : undefined;
}

export function parseDuration(text: string, flag: string): number {
  const words = tidy(text).toLowerCase();
  const ms = spanOf(/^[\d.]+$/.test(words) ? `${words}s` : words);
  if (ms) return ms;
  throw usageError(`${flag} "${text}" is not a length of time.`, 'Use 30s, 10m, 2h, or a number of seconds above 0.');
}

/** Built from calendar fields, so that a day on which the clocks change keeps its real length. */
function edgeOfDay(year: number, monthIndex: number, day: number, edge: Edge): Instant {
  return fromMs(new Date(year, monthIndex, day + (edge === 'until' ? 1 : 0)).getTime());
}

function fromClock(fields: ClockFields, zone: Zone | undefined): Instant {
  const clockMs = Date.UTC(...fields);
  return fromMs(zone ? clockMs - zone(clockMs) : new Date(...fields).getTime());
}

function fromYearFirst(match: RegExpExecArray, edge: Edge, zone?: Zone): Instant | undefined {
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = match.slice(1, 7).map((n) => Number(n ?? 0));
  const fields = new Date(Date.UTC(year, month - 1, day, hour, minute, second));
  const exists =
    fields.getUTCFullYear() === year && fields.getUTCMonth() === month - 1 && hour < 24 && minute < 60 && second < 60;
  if (!exists) return undefined;
  if (match[4] === undefined) return edgeOfDay(year, month - 1, day, edge);
  return fromClock([year, month - 1, day, hour, minute, second], zone) + nanosOfFraction(match[7]);
}

function daysBackOf(words: string, now: Date): number | undefined {
  if (words === 'today') return 0;
  if (words === 'yesterday') return 1;
  const weekday = WEEKDAYS.findIndex((name) => words.length >= 3 && name.startsWith(words));
  return weekday < 0 ? undefined : (now.getDay() - weekday + 7) % 7;
}

function isAmbiguous(words: string): boolean {
  const [, first, second, year] = DAY_AND_MONTH.exec(words) ?? [];
  if (!first || !second) return false;
  const eitherOrder = Number(first) <= 12 && Number(second) <= 12 && Number(first) !== Number(second);
  return eitherOrder || year?.length !== 4;
}

async function fromPhrase(phrase: string, edge: Edge, now: Date, zone?: Zone): Promise<Instant | undefined> {
  const { casual } = await import('chrono-node/en');
  const [result] = casual.parse(phrase, now);
  if (!result || result.end || result.text.length !== phrase.length) return undefined;

  const { start } = result;
  const has = start.isCertain.bind(start);
  const get = (field: Parameters<typeof start.get>[0]): number => start.get(field) ?? 0;
  // "This morning" has no edge.
  const isExact = has('hour') || has('weekday') || /\d|\bago$/i.test(phrase) || /^\p{L}+$/u.test(phrase);
  if (!isExact || (!has('hour') && /morning|afternoon|evening|night|weekend/i.test(phrase))) return undefined;
  if (/\bago$|^(last|past) \d/i.test(phrase)) {
    const date = start.date();
    // A month before 31 March is the end of February, where the parser runs over into March.
    if (/^\S+ (month|year)s? ago$/i.test(phrase) && date.getDate() < now.getDate()) date.setDate(0);
    return fromMs(date.getTime());
  }

  // A zone that is still in the text is one that we do not know, and the parser would guess at it.
  if (has('timezoneOffset') && !result.tags().has('result/relativeDate')) return undefined;

  // Chat holds no future messages, so a date with no year is the latest one that has begun.
  const isAhead = has('month') && !has('year') && new Date(get('year'), get('month') - 1, get('day')) > now;
  const year = get('year') - (isAhead ? 1 : 0);
  const monthIndex = get('month') - 1;
  const isComingWeekday = has('weekday') && !has('day') && new Date(year, monthIndex, get('day')) > now;
  const isComingHour = edge === 'since' && !has('day') && !has('weekday') && has('hour') && start.date() > now;
  const day = get('day') - (isComingWeekday && !/next|this/i.test(phrase) ? 7 : Number(isComingHour));
  if (has('hour')) {
    const fields: ClockFields = [year, monthIndex, day, get('hour'), get('minute'), get('second')];
    return fromClock(fields, zone) + fromMs(get('millisecond'));
  }
  if (has('day') || has('weekday')) return edgeOfDay(year, monthIndex, day, edge);
  return has('month') ? edgeOfDay(year, monthIndex + (edge === 'until' ? 1 : 0), 1, 'since') : undefined;
}

/** The first or last edge of the calendar week, month or year that a phrase such as "last week" falls in. */
async function fromCalendarPhrase(phrase: string, unit: string, edge: Edge, now: Date): Promise<Instant | undefined> {
  // From the middle of a month, since the month before the 31st may have no such day.
  const from = unit === 'week' ? now : new Date(now.getFullYear(), now.getMonth(), 15, 12);
  const date = phrase.startsWith('this') ? from : (await import('chrono-node/en')).casual.parseDate(phrase, from);
  if (!date) return undefined;
  const [year, month, next] = [date.getFullYear(), date.getMonth(), Number(edge === 'until')];
  if (unit === 'week') return edgeOfDay(year, month, date.getDate() - ((date.getDay() + 6) % 7) + 7 * next, 'since');
  return unit === 'month' ? edgeOfDay(year, month + next, 1, 'since') : edgeOfDay(year + next, 0, 1, 'since');
}

function zoneCalled(name: string, typed: string, edge: Edge): Zone {
  return (clockMs) => {
    const [meaning, ...others] = meaningsOf(name, clockMs);
    if (!meaning) throw timeError(typed, edge, `has a zone, ${name}, that chatmcp does not know`, ZONE_FORMS);
    if (others.length === 0) return meaning.offsetMs;
    const zones = [meaning, ...others].map(({ zone }) => zone).join(' or ');
    throw timeError(typed, edge, `is ambiguous: ${name} could be ${zones}`, ZONE_FORMS);
  };
}

/** A date whose local fields are what the zone's clocks show now, so that "9:00 JST" is on Japan's today. */
function clockIn(zone: Zone, now: Date): Date {
  return new Date(new Date(now.getTime() + zone(now.getTime())).toISOString().replace('Z', ''));
}

async function interpret(typed: string, edge: Edge, now: Date): Promise<Instant | undefined> {
  const [, seconds, fraction] = EPOCH.exec(typed) ?? [];
  if (seconds) return fromMs(Number(seconds) * SECOND_MS) + nanosOfFraction(fraction);

  const { text, zone: zoneName } = splitStamp(typed);
  const zone = zoneName === undefined ? undefined : zoneCalled(zoneName, typed, edge);
  const words = text.toLowerCase();
  const yearFirst = YEAR_FIRST.exec(words);
  if (yearFirst) return fromYearFirst(yearFirst, edge, zone);
  if (words === 'now') return fromMs(now.getTime());

  // "3M" might be months.
  const span = /\dM$/.test(text) ? undefined : spanOf(words.replace(/ ago$/, ''));
  if (span !== undefined) return fromMs(now.getTime() - span);

  const daysBack = daysBackOf(words, now);
  if (daysBack !== undefined) return edgeOfDay(now.getFullYear(), now.getMonth(), now.getDate() - daysBack, edge);

  const [, unit] = /^(?:this|last) (week|month|year)$/.exec(words) ?? [];
  if (unit) return fromCalendarPhrase(words, unit, edge, now);
  // Short forms are spelt out for the phrase parser.
  const [, amount, longUnit] = /^(\d+) ?(mo|mos|months?|y|yrs?|years?)(?: ago)?$/.exec(words) ?? [];
  if (longUnit) return fromPhrase(`${amount} ${longUnit.startsWith('y') ? 'years' : 'months'} ago`, edge, now);
  const [, year, month] = /^(\d{4})[-/](0?[1-9]|1[0-2])$/.exec(words) ?? [];
  if (month) return fromPhrase(`${month}/${year}`, edge, now);

  if (isAmbiguous(words)) throw timeError(typed, edge, 'is ambiguous: the day, month and year could be read two ways');
  // The phrase parser would read `3M` as a time to come.
  const isOddSpan = /^[+-]|^\d+ ?(?![ap]m$)[a-z]{1,2}$/.test(words);
  return isOddSpan ? undefined : fromPhrase(text, edge, zone ? clockIn(zone, now) : now, zone);
}

function timeError(text: string, edge: Edge, fault: string, fix = FORMS): AppError {
  return usageError(`--${edge} "${text.slice(0, LONGEST_TIME_TEXT)}" ${fault}.`, fix);
}

export async function parseTime(text: string, edge: Edge, nowMs: number): Promise<Instant> {
  const instant = text.length > LONGEST_TIME_TEXT ? undefined : await interpret(tidy(text), edge, new Date(nowMs));
  if (instant === undefined) throw timeError(text, edge, 'is not a time that chatmcp understands');
  if (instant < fromMs(Date.UTC(1900, 0)) || instant > fromMs(Date.UTC(9999, 11))) {
    throw timeError(text, edge, 'is outside the years 1900 to 9999');
  }
  return instant;
}

/** Whether the text will mean the same time later. */
export function isFixedTime(text: string): boolean {
  const typed = tidy(text);
  return EPOCH.test(typed) || YEAR_FIRST.test(splitStamp(typed).text.toLowerCase());
}

export async function parseRange(typed: { since?: string; until?: string }, nowMs: number): Promise<TypedRange> {
  const range: TypedRange = {};
  for (const edge of ['since', 'until'] as const) {
    const text = typed[edge];
    if (text === undefined) continue;
    range[edge] = await parseTime(text, edge, nowMs);
    range.moving ||= !isFixedTime(text);
  }
  if (range.since !== undefined && range.until !== undefined && range.since >= range.until) {
    throw usageError(`--since ${typed.since} is not before --until ${typed.until}.`, 'Swap them, or widen the range.');
  }
  return range;
}
