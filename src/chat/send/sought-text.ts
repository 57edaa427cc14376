import { usageError } from '../../base/errors.ts';
import { blocksOf } from '../../model/body/blocks.ts';
import { linesAsText, parseBody } from '../../model/body/body.ts';
import type { Span } from '../../model/body/rich-text.ts';
import { conversationOf } from '../../model/links.ts';
import { mentionedIn } from '../../model/people.ts';
import type { Message } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';
import { isSamePerson } from '../names/same-person.ts';

/** A word with no mark in it that a search might take for syntax, or that Google might store escaped. */
const PLAIN_WORD = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}./-]{0,49}$/u;
const MARKS_AT_ENDS = /^[^\p{L}\p{N}]+|[^\p{L}\p{M}\p{N}]+$/gu;
/** With the longest words, that is half of the 1,000 characters that a search takes. */
const MOST_KEYWORDS = 10;

/** Without what Google may add: a person's name and ID for their address, and a link for a bare `example.com`. */
function asWritten(span: Span): Span {
  if (span.styles?.includes('mention')) return { text: '@' };
  const isBareAddress = span.address?.replace(/^https?:\/\/|\/$/g, '') === span.text.replace(/\/$/, '');
  return isBareAddress ? { text: span.text } : span;
}

/** A text as it reads, with the addresses of its links. Google wraps lines anew, so only in code do line breaks count. */
function readingOf(markdown: string): string {
  const pieces = parseBody(markdown, () => undefined).map((line) => {
    // Google may choose another bullet, and repeat the markers that a paragraph's later lines left out.
    const lead = line.goesOn ? '' : line.lead?.replace('*', '-');
    const text = linesAsText([{ spans: line.spans.map(asWritten), lead }]);
    return line.isCode ? JSON.stringify(text.trimEnd()) : text.replace(/\s+/g, ' ').trim();
  });
  return pieces.filter(Boolean).join(' ');
}

/** Google may wrap a line just before a word such as `>` or `1.`, which then reads as the start of a block. */
function withoutWrapping(markdown: string): string {
  const pieces: string[] = [];
  let prose = '';
  for (const block of blocksOf(markdown)) {
    const source = block.lines.map(({ lead, text }) => `${lead}${text}\n`).join('');
    if (block.kind === 'fence' && block.isClosed && !block.lines[0].lead) {
      pieces.push(prose.trim(), source);
      prose = '';
    } else prose += source.replace(/\\?\n/g, ' ');
  }
  return [...pieces, prose.trim()].join('\n');
}

/** Two texts are the same if they agree in either. */
type Readings = [asItIs: string, unwrapped: string];

function readingsOf(markdown: string): Readings {
  const reading = readingOf(markdown);
  return [reading, markdown.includes('\n') ? readingOf(withoutWrapping(markdown)) : reading];
}

const known = new WeakMap<Message, Readings>();

/** A text that is to be posted, and may be in Chat already, in the form that Google has given it. */
export class SoughtText {
  readonly #markdown: string;
  readonly #readings: Readings;

  constructor(markdown: string) {
    this.#markdown = markdown;
    this.#readings = readingsOf(markdown);
  }

  /** Words by which search finds it, among others. There may be none. */
  get keywords(): string[] {
    const words = this.#readings[0].split(' ').map((word) => word.slice(0, 100).replace(MARKS_AT_ENDS, ''));
    const plain = [...new Set(words)].filter((word) => PLAIN_WORD.test(word) && !/^(AND|OR|NOT)$/.test(word));
    return plain.slice(0, MOST_KEYWORDS).filter((word) => this.#markdown.includes(word));
  }

  /** It leaves aside whom the mentions mean. */
  readsLike(message: Message): boolean {
    const readings = known.get(message) ?? readingsOf(message.plaintextBody ?? '');
    known.set(message, readings);
    return readings.some((reading, index) => reading === this.#readings[index]);
  }

  async isTextOf(chat: ChatContext, message: Message): Promise<boolean> {
    if (!this.readsLike(message)) return false;
    const meant = mentionedIn({ messageId: '', plaintextBody: this.#markdown });
    const found = mentionedIn(message);
    if (meant.length !== found.length) return false;
    for (const [index, person] of meant.entries()) {
      const other = found[index] as string;
      const isSame = await isSamePerson(chat, conversationOf(message), [person, other]);
      if (isSame === false) return false;
      if (isSame === undefined) {
        throw usageError(
          `You have posted this text with a mention of ${other}, and nothing shows whether that is ${person}.`,
          'Give the mention in the same form, or leave out --once.',
        );
      }
    }
    return true;
  }
}
