import type { Database } from '../../store/sqlite.ts';

const NEWLINE = 0x0a;

/** Every word in the index, a line each. Searching these bytes turns a part of a word into the whole words that hold it. */
export class Vocabulary {
  readonly #chunks: Buffer[];

  constructor(database: Database) {
    const rows = database.prepare('SELECT words FROM vocabulary').all() as { words: Uint8Array }[];
    this.#chunks = rows.map(({ words }) => Buffer.from(words.buffer, words.byteOffset, words.length));
  }

  static add(database: Database, words: string[]): void {
    if (words.length > 0)
      database.prepare('INSERT INTO vocabulary VALUES (?)').run(Buffer.from(`\n${words.join('\n')}\n`));
  }

  get words(): string[] {
    return this.#chunks.flatMap((chunk) => chunk.toString().slice(1, -1).split('\n'));
  }

  /** Undefined if there are more than `most`. */
  holding(part: string, { isStart, isEnd }: { isStart: boolean; isEnd: boolean }, most: number): string[] | undefined {
    const needle = Buffer.from(`${isStart ? '\n' : ''}${part}${isEnd ? '\n' : ''}`);
    const words: string[] = [];
    for (const chunk of this.#chunks) {
      for (let at = chunk.indexOf(needle); at >= 0; ) {
        const end = chunk.indexOf(NEWLINE, at + 1);
        if (words.push(chunk.toString('utf8', chunk.lastIndexOf(NEWLINE, at) + 1, end)) > most) return undefined;
        at = chunk.indexOf(needle, end);
      }
    }
    return words;
  }
}
