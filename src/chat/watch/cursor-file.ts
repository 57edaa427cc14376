import { existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { usageError } from '../../base/errors.ts';
import { objectOf, parseJson } from '../../base/json.ts';
import { type Lock, takeLock } from '../../base/lock.ts';
import { PRIVATE_FOLDER, readIfPresent, writePrivateFile } from '../../base/private-files.ts';
import { number, oneOf, optional, record, text } from '../../base/shape.ts';
import type { Position } from '../../sync/position.ts';
import { loadPosition, storePosition } from './stored-position.ts';

const FORMAT = 1;
const LARGEST_BYTES = 32 * 1024 * 1024;
const START_ANEW = 'Give another file, or delete this one to start anew.';

/** What a position is good for. */
export interface CursorOwner {
  /** A digest, since keywords are the user's text. */
  filters: string;
  source: string;
  userId?: string;
  email?: string;
}

interface Stored extends Partial<CursorOwner> {
  chatmcpCursor: typeof FORMAT;
  firstTryMs?: number;
}

const isStored = record<Stored>({
  chatmcpCursor: oneOf(FORMAT),
  firstTryMs: optional(number),
  filters: optional(text),
  source: optional(text),
  userId: optional(text),
  email: optional(text),
});

/** A watch's position, kept in a file that one run at a time may use. */
export class CursorFile {
  readonly #name: string;
  readonly #path: string;
  readonly #lock: Lock;
  readonly #stored: Stored | undefined;
  /** When a first run that could not reach the service began, by our clock. */
  readonly firstTryMs: number | undefined;
  #owner: CursorOwner | undefined;
  #saved: string | undefined;
  #latest: string | undefined;
  #isHeld = false;

  constructor(name: string) {
    const path = existsSync(name) ? realpathSync(name) : resolve(name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && (!stats.isFile() || stats.size > LARGEST_BYTES))
      throw usageError(`${name} is not a cursor file.`, 'Give another file.');
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
    this.#name = name;
    this.#path = path;
    this.#lock = takeLock(dirname(path), `.${basename(path)}.lock`, `Another watch is using ${name}`);
    try {
      const stored = this.#read();
      this.firstTryMs = stored?.firstTryMs ?? undefined;
      this.#stored = this.firstTryMs === undefined ? stored : undefined;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** The stored position, if the file is not new. Throws if it was made for something else. */
  load(owner: CursorOwner): Position | undefined {
    const stored = this.#stored;
    this.#owner = {
      ...owner,
      userId: owner.userId ?? stored?.userId,
      email: owner.email ?? stored?.email,
    };
    if (!stored) return undefined;
    // The address is the surer sign, but a bare token may give only an ID, or not even that.
    const key = stored.email && owner.email ? 'email' : 'userId';
    const isOthers = stored[key] && owner[key] && stored[key] !== owner[key];
    if (stored.source !== owner.source || isOthers) {
      throw usageError(
        `${this.#name} was made with another account: ${stored.email ?? stored.userId ?? 'an unknown user'} at ${stored.source}.`,
        START_ANEW,
      );
    }
    if (stored.filters !== owner.filters)
      throw usageError(
        `${this.#name} was made with other filters.`,
        'Use the same filters, give another file, or delete this one to start anew.',
      );
    const position = loadPosition(objectOf(stored).position);
    if (!position) throw usageError(`${this.#name} is damaged.`, START_ANEW);
    return position;
  }

  /** For a new file, so that what arrives before the service can be reached is not skipped. */
  async noteFailedStart(firstTryMs: number): Promise<void> {
    if (this.#stored || this.#latest) return;
    this.#lock.check();
    await writePrivateFile(this.#path, `${JSON.stringify({ chatmcpCursor: FORMAT, firstTryMs })}\n`);
  }

  /** From now on only `flush` writes. That is for output that is of no use until it is whole. */
  hold(): void {
    this.#isHeld = true;
  }

  async update(position: Position): Promise<void> {
    // Where a new file starts is saved at once, since a later run would start later.
    const isFirst = !this.#stored && this.#latest === undefined;
    this.#latest = `${JSON.stringify({ chatmcpCursor: FORMAT, ...this.#owner, position: storePosition(position) })}\n`;
    if (isFirst || !this.#isHeld) await this.flush();
  }

  async flush(): Promise<void> {
    if (this.#latest === undefined || this.#latest === this.#saved) return;
    this.#lock.check();
    await writePrivateFile(this.#path, this.#latest);
    this.#saved = this.#latest;
  }

  close(): void {
    this.#lock.release();
  }

  /** An empty file, such as mktemp makes, is a new one. */
  #read(): Stored | undefined {
    const json = readIfPresent(this.#path)?.trim();
    if (!json) return undefined;
    // Parsing a large file of some other kind could take gigabytes.
    const stored = json.includes('"chatmcpCursor"') ? objectOf(parseJson(json)) : {};
    if (Number(stored.chatmcpCursor) > FORMAT)
      throw usageError(`${this.#name} was written by a newer chatmcp.`, 'Update chatmcp.');
    if (!isStored(stored)) throw usageError(`${this.#name} is damaged, or is not a cursor file.`, START_ANEW);
    return stored;
  }
}
