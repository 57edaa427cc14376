import { contains, formatInstant, type Instant, latest, type Range } from '../base/time.ts';
import { isWithheld, type Message, timeOf } from '../model/records.ts';

const CODE = /(```[\s\S]*?```|(?<!\\)`[^`]*`)/;
const ESCAPES = /\\+(?=[\s!-/:-@[-`{-~])/g;
/** A mention bears the name that the person has today. */
const MENTIONED_NAME = / data-display-name="[^"]*"/g;

/** A body without what Google adds on its way out. In code, every backslash and indent is the author's. */
function wordingOf({ plaintextBody }: Message): string {
  const parts = (plaintextBody ?? '').split(CODE).map((part, index) => {
    if (index % 2 === 0) return part.replace(MENTIONED_NAME, '').replace(ESCAPES, '').replace(/\s+/g, ' ');
    return part.startsWith('```') ? part : part.replaceAll('\n', ' ');
  });
  return parts.join('').trim();
}

/**
 * What to store for a held message that the service has just listed again. It is no longer marked as removed, and keeps
 * every wording that it has had. `asOf` is when its conversation was last brought up to date.
 */
export function revised(held: Message, listed: Message, asOf: Instant | undefined): Message {
  const message = { ...listed };
  // A quote that the folder holds is not lost to a run that may not read it.
  if (isWithheld(listed) && held.quotedMessageMetadata) message.quotedMessageMetadata = held.quotedMessageMetadata;
  if (held.previous) message.previous = held.previous;
  if (held.plaintextBody === listed.plaintextBody || wordingOf(held) === wordingOf(listed)) return message;

  const seenAt = formatInstant(latest(timeOf(held), asOf) as Instant);
  return { ...message, previous: [...(held.previous ?? []), { plaintextBody: held.plaintextBody ?? '', seenAt }] };
}

/** A held message that a read did not list. It is gone if that read showed its `covered` period whole. */
export function unlisted(held: Message, covered: Range | undefined): Message {
  return covered && contains(covered, timeOf(held)) ? { ...held, removed: true } : held;
}

/** A held message after a read that `listed` these, and that showed the `covered` period to hold no others. */
export function judged(
  held: Message,
  listed: Map<string, Message>,
  covered: Range | undefined,
  asOf: Instant | undefined,
): Message {
  const now = listed.get(held.messageId);
  return now ? revised(held, now, asOf) : unlisted(held, covered);
}
