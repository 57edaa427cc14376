import { basename, dirname } from 'node:path';
import type { CacheFile } from '../../base/cache.ts';
import { messageOf } from '../../base/errors.ts';
import { listOf, objectOf } from '../../base/json.ts';
import { awaitLock, type Lock } from '../../base/lock.ts';
import { makePrivateFolder } from '../../base/private-files.ts';
import { MINUTE_MS, toMs } from '../../base/time.ts';
import { isMessage } from '../../model/record-shapes.ts';
import type { Message } from '../../model/records.ts';
import { STORE_DELAY } from '../../service/history.ts';
import type { ChatContext } from '../context.ts';
import { outlineOf, recentPosts } from './recent-posts.ts';

/** The run that has the turn may be waiting for someone's approval. */
const LONGEST_WAIT_MS = 10 * MINUTE_MS;
const CONFLICT = 'Another run is sending to that conversation';

async function waitForLock({ signal }: ChatContext, path: string): Promise<Lock> {
  makePrivateFolder(dirname(path));
  return awaitLock(dirname(path), `.${basename(path)}.lock`, CONFLICT, { waitMs: LONGEST_WAIT_MS, signal });
}

/**
 * The runs on one machine that look before they post in a conversation take turns. Each leaves a note of its latest
 * post, which the next may not be able to list yet. Nothing rests on the note once a few seconds have passed.
 */
export class Turn {
  /** Posts from this machine that a look has to see. */
  readonly expected: Message[] = [];
  readonly #chat: ChatContext;
  readonly #note: CacheFile;
  #lock: Lock | undefined;

  constructor(chat: ChatContext, conversationId: string) {
    this.#chat = chat;
    // Not the account's own file, since each job may come with a fresh token.
    this.#note = chat.cache('turns', { owner: conversationId });
  }

  async take(): Promise<void> {
    const chat = this.#chat;
    const { path } = this.#note;
    if (!path || chat.isDryRun) return;
    const locking = waitForLock(chat, path);
    chat.onWork(locking, () => CONFLICT);
    this.#lock = await locking.catch((error: unknown) => {
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      chat.notify(`Going on without taking turns with other runs on this machine. ${messageOf(error)}`);
      return undefined;
    });
    const { isPosting, posted } = objectOf(this.#note.read());
    if (isPosting) await chat.clock.sleep(toMs(STORE_DELAY), chat.signal);
    this.expected.push(...listOf(posted).filter(isMessage), ...recentPosts(chat));
  }

  /** If the post fails, or this run is killed, the next one waits until it could be listed. */
  async posting<T extends Message>(post: () => Promise<T>): Promise<T> {
    if (!this.#lock) return post();
    this.#lock.check();
    await this.#note.write({ isPosting: true });
    const message = await post();
    await this.#note.write({ posted: [outlineOf(message)] });
    return message;
  }

  end(): void {
    this.#lock?.release();
  }
}
