import type { CacheFile } from '../base/cache.ts';
import { dictionary, list, number, oneOf, optional, record, text } from '../base/shape.ts';
import type { Clock } from '../base/system.ts';
import { DAY_MS } from '../base/time.ts';
import type { Dialect } from '../mcp/dialect.ts';
import type { MarkedParam } from '../mcp/param-headers.ts';

interface Learnt {
  atMs: number;
  dialect?: Dialect;
  marked?: Record<string, MarkedParam[]>;
}

const isLearnt = record<Learnt>({
  atMs: number,
  dialect: optional(oneOf('plain', 'current')),
  marked: optional(dictionary(list(record({ header: text, path: list(text) })))),
});

/** What an endpoint needs beyond the usual request. It is forgotten after a day, since the service changes. */
export class EndpointMemory {
  readonly #file: CacheFile;
  readonly #clock: Clock;
  #learnt: Partial<Learnt>;
  #saved: Promise<unknown> = Promise.resolve();

  constructor(file: CacheFile, clock: Clock) {
    this.#file = file;
    this.#clock = clock;
    const stored = file.read();
    this.#learnt = isLearnt(stored) ? stored : {};
  }

  get dialect(): Dialect {
    return this.#current.dialect ?? 'current';
  }

  set dialect(dialect: Dialect) {
    if (dialect !== this.dialect) this.#learn({ dialect });
  }

  markedParams(tool: string): MarkedParam[] | undefined {
    const marked = this.#current.marked ?? {};
    return Object.hasOwn(marked, tool) ? marked[tool] : undefined;
  }

  noteMarkedParams(tool: string, params: MarkedParam[]): void {
    this.#learn({ marked: { ...this.#current.marked, [tool]: params } });
  }

  async flush(): Promise<void> {
    await this.#saved;
  }

  get #current(): Partial<Learnt> {
    return Math.abs(this.#clock.now() - Number(this.#learnt.atMs)) < DAY_MS ? this.#learnt : {};
  }

  #learn(changes: Partial<Learnt>): void {
    this.#learnt = { atMs: this.#clock.now(), ...this.#current, ...changes };
    this.#saved = this.#saved.then(() => this.#file.write(this.#learnt));
  }
}
