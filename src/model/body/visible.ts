import { safeLine, safeText } from '../../base/safe-text.ts';
import type { Message, Quote } from '../records.ts';
import { bodyTexts, isMarkdownQuote, type NameOf } from './body.ts';

type Texts = [asItReads: string, ...asTyped: string[]];

export function fileNamesOf({ attachments = [], quotedMessageMetadata: quote }: Message): string[] {
  return [...(attachments ?? []), ...(quote?.attachments ?? [])].map(({ filename }) => safeLine(filename ?? ''));
}

function quoteTexts(quote: Quote, nameOf: NameOf): Texts {
  return isMarkdownQuote(quote) ? bodyTexts(quote.plaintextBody, nameOf) : [safeText(quote.plaintextBody ?? '')];
}

function partsOf(message: Message, nameOf: NameOf): Texts[] {
  const { plaintextBody, quotedMessageMetadata: quote, previous } = message;
  return [
    bodyTexts(plaintextBody, nameOf),
    ...(quote ? [quoteTexts(quote, nameOf)] : []),
    ...(previous ?? []).map((wording) => bodyTexts(wording.plaintextBody, nameOf)),
    ...fileNamesOf(message).map((name): Texts => [name]),
  ];
}

/** What a person sees of a message: its wordings, its quote, and its files' names. */
export function visibleParts(message: Message, nameOf: NameOf): string[] {
  return partsOf(message, nameOf).map(([asItReads]) => asItReads);
}

/** What a search looks in: what a person sees, and the same as it was typed. So `ls *log*` is found by its stars too. */
export function searchedParts(message: Message, nameOf: NameOf): string[] {
  const { plaintextBody, attachments, quotedMessageMetadata: quote, previous } = message;
  return attachments || quote || previous ? partsOf(message, nameOf).flat() : bodyTexts(plaintextBody, nameOf);
}

/** True if a word of plain letters is there without reading the body, as only a tag can hide letters. False says nothing. */
export function plainlyShows({ plaintextBody = '' }: Message, word: string): boolean {
  return Boolean(plaintextBody?.includes(word)) && !plaintextBody.includes('<');
}
