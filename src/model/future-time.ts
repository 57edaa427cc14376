import { AppError, usageError } from '../base/errors.ts';
import { DAY_MS, fromMs, type Instant } from '../base/time.ts';
import { parseTime } from './time-input.ts';

const FORMS = 'Use a form such as 2h, 14:00, tomorrow, monday, "friday 9am" or "2027-03-01 09:00".';
/** Words that count from today, and so mean another time on another day. */
const FROM_TODAY = /\b(now|today|tonight|tomorrow|yesterday|ago|last|past|this|next)\b/i;
const LENGTH = /^(?:in |\+)?(\d[\d.]* ?(?![ap]m\b)[a-z]+(?: ?\d[\d.]* ?[a-z]+)*)$/i;
/** From each of these days on, a time of day, a weekday or a date with no year has come round once more. */
const DAYS_AHEAD = [0, 1, 2, 3, 4, 5, 6, 7, 365];

async function readAt(text: string, nowMs: number): Promise<Instant> {
  return parseTime(text, 'since', nowMs).catch((error: unknown) => {
    throw error instanceof AppError ? usageError(error.message.replace('--since', '--until'), FORMS) : error;
  });
}

/** As `parseTime`, but `2h` lies ahead, and `14:00` and `monday` are the next ones. A day means its start. */
export async function parseFutureTime(typed: string, nowMs: number): Promise<Instant> {
  const text = typed.trim();
  const now = fromMs(nowMs);
  const length = LENGTH.exec(text)?.[1];
  const before = length && (await parseTime(`${length} ago`, 'since', nowMs).catch(() => undefined));
  if (before) return now + (now - before);

  for (const days of FROM_TODAY.test(text) ? [0] : DAYS_AHEAD) {
    const time = await readAt(text, nowMs + days * DAY_MS);
    if (time > now) return time;
  }
  throw usageError(`--until "${text}" has already passed.`, FORMS);
}
