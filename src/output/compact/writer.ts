import { count } from '../../base/text.ts';
import type { Block, Entry, Wording } from './entries.ts';

/** What is left out of a list. */
export interface Cuts {
  /** The characters to which a text is shortened. */
  longestText: number;
  isDropped(entry: Entry): boolean;
}

export const NO_CUTS: Cuts = { longestText: Number.POSITIVE_INFINITY, isDropped: () => false };

const WHOLE = '--max-chars 0';

/** A record's lines, with its text shortened if that saves more than the mark costs. */
function entryText(
  { lead, lines, handle }: Wording,
  indent: string,
  longest: number,
): { text: string; isCut: boolean } {
  const nextLine = `\n${indent}  | `;
  const whole = lines.join(nextLine);
  const written = (text: string, isCut: boolean): { text: string; isCut: boolean } => ({
    text: `${indent}${lead}${text}\n`,
    isCut,
  });
  if (whole.length <= longest) return written(whole, false);

  const kept = whole.slice(0, longest).replace(/(\n *\|? ?|[\ud800-\udbff])$/, '');
  const lost = lines.join('\n').length - kept.replaceAll(nextLine, '\n').length;
  const way = handle ? `read ${handle} -n 1 ${WHOLE}` : `add ${WHOLE}`;
  const short = `${kept}…\n${indent}  # cut ${count(lost, 'character')}: ${way}`;
  return short.length < whole.length ? written(short, true) : written(whole, false);
}

/** Writes blocks in turn, each line of our own only where it says something new. */
export class Writer {
  /** Those that were written whole. */
  readonly whole = new Set<Entry>();
  readonly #noun: string;
  readonly #cuts: Cuts;
  #section: string | undefined;
  #header: string | undefined;
  #threadId: string | undefined;

  constructor(noun: string, cuts: Cuts) {
    this.#noun = noun;
    this.#cuts = cuts;
  }

  /** Line by line, so that a reader can stop once it has too much. `beyond` more records were not even kept. */
  *write(blocks: Block[], beyond = 0): Generator<string> {
    let dropped = 0;
    const mark = (): string[] => (dropped > 0 ? [`# cut ${count(dropped, this.#noun)}: raise --max-chars\n`] : []);
    for (const block of blocks) {
      if (block.entries.every(this.#cuts.isDropped)) {
        dropped += block.entries.filter(({ record }) => record).length;
        continue;
      }
      yield* mark();
      dropped = 0;
      yield* this.#block(block);
    }
    dropped += beyond;
    yield* mark();
  }

  *#block({ entries, section, isApart, note }: Block): Generator<string> {
    if (section !== this.#section) yield `# ${section}\n`;
    if (section !== this.#section || isApart) this.#header = undefined;
    this.#section = section;

    let dropped: Entry[] = [];
    for (const entry of entries) {
      if (this.#cuts.isDropped(entry)) {
        dropped.push(entry);
        continue;
      }
      // A block keeps its first and last entries for as long as it keeps any.
      const handle = dropped[0]?.wording().handle;
      if (handle) yield `  # cut ${count(dropped.length, 'message')}: read ${handle} ${WHOLE}\n`;
      dropped = [];
      yield* this.#entry(entry);
    }
    if (note) yield `  # ${note}\n`;
  }

  *#entry(entry: Entry): Generator<string> {
    const wording = entry.wording();
    if (wording.header !== this.#header) yield `# ${wording.header}\n`;
    if (entry.isReply && entry.threadId !== this.#threadId) yield '  # in an earlier thread\n';
    this.#header = wording.header;
    this.#threadId = entry.threadId;
    const { text, isCut } = entryText(wording, entry.isReply ? '  ' : '', this.#cuts.longestText);
    if (!isCut) this.whole.add(entry);
    yield text;
  }
}
