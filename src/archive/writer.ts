import { rmSync, statSync, truncateSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { usageError } from '../base/errors.ts';
import { type Lock, takeLock } from '../base/lock.ts';
import { makePrivateFolder, namesIn, PRIVATE_FILE, writePrivateFile, writePrivateJson } from '../base/private-files.ts';
import { formatBound, type Instant, latest, parseInstant, type Range } from '../base/time.ts';
import { type Conversation, isWithheld, type Message } from '../model/records.ts';
import type { Identity } from '../model/tools.ts';
import { conversationAsOf } from './as-of.ts';
import { type Contents, readContents } from './contents.ts';
import {
  CONVERSATIONS,
  type ConversationState,
  type Copy,
  FORMAT,
  MANIFEST,
  type Manifest,
  pathsOf,
  SPARE_MANIFEST,
} from './format.ts';
import { MessageFile } from './message-file.ts';
import { judged } from './revise.ts';

/** What an atomic write leaves when it is killed. */
const LEFTOVER = /^(export\.(json|spare)|conversations\.jsonl|[^.]+-[0-9a-f]{10}\.(json|jsonl|md|site))\.\d+$/;
const LITTER = /^(\.lock(-\d+-\w+)?|\.DS_Store|Thumbs\.db|desktop\.ini|lost\+found)$/;
const WRITE_CHARACTERS = 512 * 1024;

export type Slot = 'copy' | 'draft';

export interface Exporter extends Identity {
  isDemo: boolean;
}

const jsonLines = (records: unknown[]): string => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** Throws unless the folder is new, empty, or this user's export. */
export function checkFolder(folder: string, { email, userId, isDemo }: Exporter): Contents | undefined {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw usageError(`${folder} is a file.`, 'Export into a new or empty folder.');
  }
  const contents = readContents(folder);
  const manifest = contents?.manifest;
  const other = namesIn(folder).find((name) => !LEFTOVER.test(name) && !LITTER.test(name));
  if (!manifest && other) {
    throw usageError(`${folder} holds other files, such as ${other}.`, 'Export into a new or empty folder.');
  }
  // A bare token has no address, so its export is known by the user's ID in Chat.
  const isOthers = manifest?.account
    ? manifest.account !== email
    : (isDemo && email) || (manifest?.userId && userId && manifest.userId !== userId);
  if (manifest && isOthers) {
    throw usageError(
      `${folder} holds the export of another account: ${manifest.account ?? 'one that used CHATMCP_TOKEN'}.`,
      manifest.account ? `Use another folder, or run it with --account ${manifest.account}.` : 'Use another folder.',
    );
  }
  return contents;
}

/** An export, opened for writing. Data is written first and recorded after, so a run can die at any point. */
export class ExportWriter implements Contents {
  readonly folder: string;
  readonly manifest: Manifest;
  readonly states: Contents['states'];
  readonly damaged: Contents['damaged'];
  conversations: Conversation[];
  readonly #lock: Lock;

  constructor(folder: string, exporter: Exporter) {
    makePrivateFolder(folder);
    this.folder = folder;
    this.#lock = takeLock(folder, '.lock', `Another export is running in ${folder}`, 'temporary');
    try {
      const { email: account, userId } = exporter;
      const contents = checkFolder(folder, exporter);
      this.manifest = contents?.manifest ?? { format: FORMAT, account, userId, listed: false, unfinished: [] };
      this.conversations = contents?.conversations ?? [];
      this.states = contents?.states ?? new Map();
      this.damaged = contents?.damaged ?? [];
      for (const place of ['', 'messages', 'state', 'transcripts'].map((name) => join(folder, name))) {
        for (const name of namesIn(place)) if (LEFTOVER.test(name)) rmSync(join(place, name), { force: true });
      }
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    this.#lock.release();
  }

  /** Every change to a file goes through here. */
  pathsToWrite(name: string): ReturnType<typeof pathsOf> {
    this.#lock.check();
    return pathsOf(this.folder, name);
  }

  async saveManifest(changes: Partial<Manifest> = {}): Promise<void> {
    this.#lock.check();
    Object.assign(this.manifest, changes);
    await writePrivateJson(join(this.folder, MANIFEST), this.manifest);
    for (const name of ['messages', 'state']) makePrivateFolder(join(this.folder, name));
    await writePrivateJson(join(this.folder, SPARE_MANIFEST), this.manifest);
  }

  /** Conversations that the user has left, or did not ask for this time, stay. */
  async saveConversations(current: Conversation[]): Promise<void> {
    this.#lock.check();
    const ids = new Set(current.map((conversation) => conversation.conversationId));
    this.conversations = [...current, ...this.conversations.filter(({ conversationId }) => !ids.has(conversationId))];
    await writePrivateFile(join(this.folder, CONVERSATIONS), jsonLines(this.conversations));
  }

  async saveState({ name, ...state }: ConversationState): Promise<void> {
    await writePrivateJson(this.pathsToWrite(name).state, state);
    this.states.set(state.conversationId, { name, ...state });
  }

  /** For a conversation whose state has been saved. */
  stateOf(conversationId: string): ConversationState {
    return this.states.get(conversationId) as ConversationState;
  }

  saveCopy(conversationId: string, slot: Slot, copy: Copy): Promise<void> {
    return this.saveState({ ...this.stateOf(conversationId), [slot]: copy });
  }

  /** Returns the copy as it is with them, which has yet to be saved. */
  async append(conversationId: string, slot: Slot, messages: Message[]): Promise<Copy> {
    const state = this.stateOf(conversationId);
    const { name } = state;
    const copy = state[slot] as Copy;
    const text = jsonLines(messages);
    await appendFile(this.pathsToWrite(name)[slot], text, { mode: PRIVATE_FILE, flush: text !== '' });
    const newest = formatBound(
      latest(parseInstant(copy.newest), ...messages.map(({ createTime }) => parseInstant(createTime))),
    );
    const withheld = (copy.withheld ?? 0) + messages.filter(isWithheld).length || undefined;
    return {
      ...copy,
      bytes: copy.bytes + Buffer.byteLength(text),
      count: copy.count + messages.length,
      newest,
      withheld,
    };
  }

  *messagesIn(name: string, slot: Slot): Generator<Message> {
    const file = new MessageFile(pathsOf(this.folder, name)[slot]);
    try {
      for (const [message] of file.messages()) yield message;
    } finally {
      file.close();
    }
  }

  /**
   * Brings the held messages that were `listed` up to date, and marks the others of the `covered` period as removed.
   * Returns how many changed.
   */
  async revise(conversationId: string, listed: Map<string, Message>, covered?: Range): Promise<number> {
    const state = this.stateOf(conversationId);
    const asOf = conversationAsOf(this, conversationId);
    const held = this.messagesIn(state.name, 'copy');
    let changed = 0;
    function* messages(): Generator<Message> {
      for (const before of held) {
        const after = judged(before, listed, covered, asOf);
        if (!isDeepStrictEqual(after, before)) changed++;
        yield after;
      }
    }
    await this.rewrite(state, messages());
    return changed;
  }

  /** Replaces a conversation's file with these messages, the first of each ID, and saves the state with its new totals. */
  async rewrite(state: ConversationState, messages: Iterable<Message>): Promise<ConversationState> {
    const ids = new Set<string>();
    let [bytes, removed, edited, withheld] = [0, 0, 0, 0];
    let newest: Instant | undefined;
    const totals = (): ConversationState => ({
      ...state,
      copy: {
        ...state.copy,
        bytes,
        count: ids.size,
        removed: removed || undefined,
        edited: edited || undefined,
        withheld: withheld || undefined,
        newest: formatBound(newest),
      },
    });
    const writer = this;
    async function* texts(): AsyncGenerator<string> {
      let text = '';
      for (const message of messages) {
        if (ids.has(message.messageId)) continue;
        ids.add(message.messageId);
        if (message.removed) removed++;
        else newest = latest(newest, parseInstant(message.createTime));
        if (message.previous) edited++;
        if (isWithheld(message) && !message.removed) withheld++;
        text += jsonLines([message]);
        if (text.length < WRITE_CHARACTERS) continue;
        bytes += Buffer.byteLength(text);
        yield text;
        text = '';
      }
      bytes += Buffer.byteLength(text);
      yield text;
      // A file with fewer messages than its state records would pass for damaged.
      const stored = writer.states.get(state.conversationId) ?? state;
      if (ids.size < stored.copy.count)
        await writer.saveState({ ...stored, copy: { ...stored.copy, count: ids.size, bytes: 0 } });
      writer.#lock.check();
    }
    await writePrivateFile(this.pathsToWrite(state.name).copy, texts());
    await this.saveState(totals());
    return totals();
  }

  /** Cuts off what a dead run wrote to a draft but never recorded. */
  trimDraft(name: string, bytes: number): void {
    const { draft } = this.pathsToWrite(name);
    if (MessageFile.sizeOf(draft) > bytes) truncateSync(draft, bytes);
  }

  /** Trims an earlier run's draft, and reads all of it. False if it is not as it was recorded. */
  reopenDraft(name: string, { bytes, count }: Copy): boolean {
    const { draft } = this.pathsToWrite(name);
    this.trimDraft(name, bytes);
    return MessageFile.tallyOf(draft).count === count && MessageFile.sizeOf(draft) === bytes;
  }

  async dropDraft({ draft, ...state }: ConversationState): Promise<void> {
    if (draft) await this.saveState(state);
    rmSync(this.pathsToWrite(state.name).draft, { force: true });
  }
}
