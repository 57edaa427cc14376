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
  const { plaintextBody, attachments, quotedMessageMetadata: quote, previous } = message;
  const body = bodyTexts(plaintextBody, nameOf);
  if (!attachments && !quote && !previous) return [body];
  return [
    body,
    ...(quote ? [quoteTexts(quote, nameOf)] : []),
    ...(previous ?? []).map((wording) => bodyTexts(wording.plaintextBody, nameOf)),
    ...fileNamesOf(message).map((name): Texts => [name]),
  ];
}

/** What a person sees of a message: its wordings, its quote, and its files' names. */
export function visibleParts(message: Message, nameOf: NameOf): string[] {
  return partsOf(message, nameOf).map(([asItReads]) => asItReads);
}

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };

export interface Searched {
  /** What a person sees. An entity is shown as it came, but may be the server's escape, so here it is its character. */
  read: string[];
  /** The parts that were typed otherwise, with their marks. Only a word that has a mark is looked for in them. */
  typed: string[];
}

export function searchedParts(message: Message, nameOf: NameOf): Searched {
  const searched: Searched = { read: [], typed: [] };
  for (const texts of partsOf(message, nameOf)) {
    const [shown] = texts;
    const read = shown.includes('&') ? shown.replace(/&(amp|lt|gt);/g, (found) => ENTITIES[found] ?? found) : shown;
    searched.read.push(read);
    for (const text of texts) if (text !== read) searched.typed.push(text);
  }
  return searched;
}

/** Tags, entities, links and fences are the only markup with letters in it. */
const MAY_HIDE_LETTERS = /[<&[]|```|~~~/;

/** True if a word of plain letters is seen without parsing the body. False says nothing. */
export function plainlyShows({ plaintextBody }: Message, word: string): boolean {
  return Boolean(plaintextBody?.includes(word)) && !MAY_HIDE_LETTERS.test(plaintextBody ?? '');
}
