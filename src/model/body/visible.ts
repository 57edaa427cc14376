import { safeLine } from '../../base/safe-text.ts';
import type { Message } from '../records.ts';
import { bodyText, linesAsText, type NameOf, parseQuote } from './body.ts';

export function fileNamesOf({ attachments = [], quotedMessageMetadata: quote }: Message): string[] {
  return [...(attachments ?? []), ...(quote?.attachments ?? [])].map(({ filename }) => safeLine(filename ?? ''));
}

/** What a person sees of a message, and so what a search finds in it: its wordings, its quote, and its files' names. */
export function visibleParts(message: Message, nameOf: NameOf): string[] {
  const { plaintextBody, attachments, quotedMessageMetadata: quote, previous } = message;
  const text = bodyText(plaintextBody, nameOf);
  if (!attachments && !quote && !previous) return [text];
  const quoted = quote ? [linesAsText(parseQuote(quote, nameOf))] : [];
  const earlier = (previous ?? []).map((wording) => bodyText(wording.plaintextBody, nameOf));
  return [text, ...quoted, ...earlier, ...fileNamesOf(message)];
}

/** Tags, entities, links and fences are the only markup with letters in it. */
const MAY_HIDE_LETTERS = /[<&[]|```|~~~/;

/** True if a word of plain letters is seen without parsing the body. False says nothing. */
export function plainlyShows({ plaintextBody }: Message, word: string): boolean {
  return Boolean(plaintextBody?.includes(word)) && !MAY_HIDE_LETTERS.test(plaintextBody ?? '');
}
