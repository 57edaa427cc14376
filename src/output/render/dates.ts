import { twoDigits } from '../../base/text.ts';
import { DAY_MS } from '../../base/time.ts';

// Written out by hand because starting Intl would take a fifth of a search's time.
const DAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];
const MONTHS = 'January February March April May June July August September October November December'.split(' ');

export function dateOf(timestamp: string | undefined): Date | undefined {
  return timestamp ? new Date(timestamp) : undefined;
}

export function clockTime(date: Date): string {
  return `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

export function monthAndYear(date: Date): string {
  return `${MONTHS[date.getMonth()]} ${date.getFullYear()}`;
}

export function longDay(date: Date): string {
  return `${DAYS[date.getDay()]} ${date.getDate()} ${monthAndYear(date)}`;
}

/** As short as it can be without being mistaken for another day. */
export function shortDay(date: Date, nowMs: number): string {
  const midnight = (day: Date): number => new Date(day).setHours(0, 0, 0, 0);
  const daysAgo = Math.round((midnight(new Date(nowMs)) - midnight(date)) / DAY_MS);
  if (daysAgo === 0) return 'Today';
  if (daysAgo > 0 && daysAgo < 7) return DAYS[date.getDay()]?.slice(0, 3) ?? '';
  const day = `${date.getDate()} ${MONTHS[date.getMonth()]?.slice(0, 3)}`;
  return daysAgo > 0 && daysAgo < 300 ? day : `${day} ${date.getFullYear()}`;
}

/** For text that will be read at another time and place. */
export function fullTime(date: Date): string {
  const offset = -date.getTimezoneOffset();
  const [hours, minutes] = [Math.floor(Math.abs(offset) / 60), Math.abs(offset) % 60];
  const zone = offset === 0 ? '' : `${offset > 0 ? '+' : '-'}${hours}${minutes ? `:${twoDigits(minutes)}` : ''}`;
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())} ${clockTime(date)} UTC${zone}`;
}
