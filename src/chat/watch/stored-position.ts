import { boolean, dictionary, number, optional, record, type Shape, text } from '../../base/shape.ts';
import { formatInstant, fromMs, type Instant, isTimestamp, parseInstant, toMs } from '../../base/time.ts';
import { Position, Progress } from '../../sync/position.ts';

// A position as a cursor file holds it. Whatever a release wrote, every later one has to open.

interface StoredProgress {
  from: string;
  activity?: string;
  /** In milliseconds. */
  readAt?: number;
  isDue?: boolean;
  isEmpty?: boolean;
  seen?: Record<string, string>;
}

interface StoredPosition {
  start: string;
  searchedAt: string;
  hasQuietReplies?: boolean;
  conversations: Record<string, StoredProgress>;
}

const time: Shape<string> = (value): value is string => text(value) && isTimestamp(value);

const isStoredPosition = record<StoredPosition>({
  start: time,
  searchedAt: time,
  hasQuietReplies: optional(boolean),
  conversations: dictionary(
    record<StoredProgress>({
      from: time,
      activity: optional(text),
      readAt: optional(number),
      isDue: optional(boolean),
      isEmpty: optional(boolean),
      seen: optional(dictionary(time)),
    }),
  ),
});

function storeProgress({ from, activity, readAt, isDue, isEmpty, seen }: Progress): StoredProgress {
  const times = [...seen].map(([messageId, sentAt]) => [messageId, formatInstant(sentAt)]);
  return {
    from: formatInstant(from),
    activity,
    readAt: toMs(readAt) || undefined,
    isDue: isDue || undefined,
    isEmpty: isEmpty || undefined,
    seen: times.length > 0 ? Object.fromEntries(times) : undefined,
  };
}

export function storePosition({ start, checkedAt, hasUnmoved, conversations }: Position): StoredPosition {
  return {
    start: formatInstant(start),
    searchedAt: formatInstant(checkedAt),
    hasQuietReplies: hasUnmoved || undefined,
    conversations: Object.fromEntries([...conversations].map(([id, progress]) => [id, storeProgress(progress)])),
  };
}

const instantOf = (checked: string): Instant => parseInstant(checked) as Instant;

function loadProgress({ from, activity, readAt, isDue, isEmpty, seen }: StoredProgress): Progress {
  const progress = new Progress(instantOf(from));
  progress.activity = activity ?? undefined;
  progress.readAt = fromMs(readAt ?? 0);
  progress.isDue = Boolean(isDue);
  progress.isEmpty = Boolean(isEmpty);
  for (const [messageId, sentAt] of Object.entries(seen ?? {})) progress.seen.set(messageId, instantOf(sentAt));
  return progress;
}

/** Undefined if any part is damaged, since a guess could skip messages. */
export function loadPosition(stored: unknown): Position | undefined {
  if (!isStoredPosition(stored)) return undefined;
  const position = new Position(instantOf(stored.start));
  position.checkedAt = instantOf(stored.searchedAt);
  position.hasUnmoved = Boolean(stored.hasQuietReplies);
  for (const [id, progress] of Object.entries(stored.conversations))
    position.conversations.set(id, loadProgress(progress));
  return position;
}
