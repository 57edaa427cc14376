import type { Cache } from '../base/cache.ts';
import { usageError } from '../base/errors.ts';
import { textOf } from '../base/json.ts';
import { digest } from '../base/text.ts';

/** A token has to fit on any command line. */
const LONGEST_TOKEN = 8000;
const PREFIX = 'chatmcp1-';

/** A longer token is kept in the cache, and its name there is given out in its place. */
export class LongTokens {
  readonly #cache: Cache;
  /** One file serves a whole list, as only its last token is ever used. */
  #name: string | undefined;

  constructor(cache: Cache) {
    this.#cache = cache;
  }

  async shorten(token: string | undefined): Promise<string | undefined> {
    if (!token || token.length <= LONGEST_TOKEN) return token;
    this.#name ??= digest(token + Math.random(), 24);
    return (await this.#cache('tokens', { name: this.#name }).write(token)) ? PREFIX + this.#name : token;
  }

  expand(token: string | undefined): string | undefined {
    if (!token?.startsWith(PREFIX)) return token;
    const name = token.slice(PREFIX.length);
    const stored = /^[0-9a-f]+$/.test(name) && textOf(this.#cache('tokens', { name }).read());
    if (stored) return stored;
    throw usageError(
      'The --page-token is not in the cache.',
      'It works for 30 days, with the same account on the same machine. Start again without it.',
    );
  }
}
