import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { AppError } from '../base/errors.ts';
import { objectOf, parseJson } from '../base/json.ts';
import { PRIVATE_FOLDER, readIfPresent, userFolder, writePrivateJson } from '../base/private-files.ts';
import type { Shape } from '../base/shape.ts';
import type { Env } from '../base/system.ts';
import { digest } from '../base/text.ts';
import { SECOND_MS } from '../base/time.ts';
import type { Identity } from '../model/tools.ts';

const FORMAT = 1;
/** A change takes milliseconds, so a lock that is held for this long belongs to a run that is suspended. */
const LOCK_WAIT_MS = 30 * SECOND_MS;
const TOPICS = ['marks', 'tags'] as const;

export type Topic = (typeof TOPICS)[number];

const folderOf = (env: Env, topic: Topic): string => join(userFolder('data', env), topic);
const pathOf = (env: Env, topic: Topic, owner: string): string =>
  join(folderOf(env, topic), `${digest(owner, 24)}.json`);

/** The names that an account's data may be filed under, the most lasting first. */
export function ownersOf({ email, userId }: Identity, token?: string): string[] {
  return [email?.toLowerCase(), userId, token].filter((name) => name !== undefined);
}

/** Changes in one process take turns here, and those of several by the lock. */
let changing: Promise<unknown> = Promise.resolve();

/**
 * Lists that are the user's own, and cannot be fetched again. So unlike with the cache, any trouble is an error. A
 * change is on the disk when it returns, and neither a kill nor another run can undo or damage it.
 */
export class UserData {
  readonly #env: Env;
  readonly #owners: () => string[];
  readonly #isDryRun: boolean;
  readonly #inMemory: Map<Topic, unknown[]>;

  /**
   * `owners` gives each name that the account is known by, the most lasting first: a bare token is known by itself
   * until a message shows whose it is. The topics `inMemory` are neither read from the disk nor written to it.
   */
  constructor(env: Env, owners: () => string[], { inMemory, isDryRun }: { inMemory: Topic[]; isDryRun: boolean }) {
    this.#isDryRun = isDryRun;
    this.#env = env;
    this.#owners = owners;
    this.#inMemory = new Map(inMemory.map((topic) => [topic, []]));
  }

  get owners(): string[] {
    return this.#owners();
  }

  read<T>(topic: Topic, isEntry: Shape<T>): T[] {
    const held = this.#inMemory.get(topic) as T[] | undefined;
    return held ?? this.#pathsOf(topic).flatMap((path) => entriesIn(path, isEntry));
  }

  /** `change` gets the entries as they are once no other run can change them. */
  async update<T>(topic: Topic, isEntry: Shape<T>, change: (entries: T[]) => T[]): Promise<void> {
    if (this.#isDryRun || this.#inMemory.has(topic)) {
      this.#inMemory.set(topic, change(this.read(topic, isEntry)));
      return;
    }
    const done = changing.then(() => this.#rewrite(topic, () => change(this.read(topic, isEntry))));
    changing = done.catch(() => {});
    await done;
  }

  #pathsOf(topic: Topic): string[] {
    return this.#owners().map((owner) => pathOf(this.#env, topic, owner));
  }

  async #rewrite(topic: Topic, entries: () => unknown[]): Promise<void> {
    const { awaitLock } = await import('../base/lock.ts');
    const folder = folderOf(this.#env, topic);
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
    // Not even Ctrl-C ends the wait, since a marking has to note how it ended.
    const wait = { waitMs: LOCK_WAIT_MS, signal: new AbortController().signal };
    const lock = await awaitLock(folder, '.lock', `Another run is changing ${folder}`, wait);
    try {
      const [path = '', ...others] = this.#pathsOf(topic);
      await writePrivateJson(path, { format: FORMAT, entries: entries() });
      for (const other of others) rmSync(other, { force: true });
    } finally {
      lock.release();
    }
  }
}

function entriesIn<T>(path: string, isEntry: Shape<T>): T[] {
  const text = readIfPresent(path);
  if (text === undefined) return [];
  const { format, entries } = objectOf(parseJson(text));
  if (typeof format === 'number' && format > FORMAT)
    throw new AppError('failure', `${path} was written by a later release of chatmcp.`, 'Upgrade chatmcp.');
  if (format === FORMAT && Array.isArray(entries) && entries.every(isEntry)) return entries;
  throw new AppError('failure', `${path} is damaged.`, 'Restore it, or delete it to start again without what it held.');
}

export function deleteUserData(env: Env, owners: string[]): void {
  for (const topic of TOPICS) for (const owner of owners) rmSync(pathOf(env, topic, owner), { force: true });
}
