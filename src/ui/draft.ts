import type { AppError } from '../base/errors.ts';
import type { Place } from '../model/links.ts';
import type { ShownMessage } from '../model/records.ts';

export interface Draft {
  place: Place;
  /** The message that it answers, to say which thread that is. */
  about?: ShownMessage;
  text: string;
  /** The text that stands for each person who was picked after an @. */
  mentions: Map<string, string>;
  /** The texts that are on their way, one after another. If one fails, it and the rest come back. */
  outbox: string[];
  problem?: AppError;
}

/** One that an earlier run has left on the disk. */
export interface LeftDraft {
  place: Place;
  text: string;
  mentions: Record<string, string>;
  mayBeSent: boolean;
}

/** All of a draft that is not known to have been sent. */
export const unsentText = ({ outbox, text }: Draft): string => [...outbox, text].filter(Boolean).join('\n');
