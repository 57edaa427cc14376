import { rmSync, statSync } from 'node:fs';
import { appendFile, rename, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { usageError } from '../base/errors.ts';
import { takeLock } from '../base/lock.ts';
import { makePrivateFolder, namesIn, PRIVATE_FILE, writePrivateFile, writePrivateJson } from '../base/private-files.ts';
import type { Conversation, Message } from '../model/records.ts';
import type { Identity } from '../model/tools.ts';
import {
  CONVERSATIONS,
  type ConversationState,
  type Copy,
  FORMAT,
  MANIFEST,
  type Manifest,
  pathsOf,
  readConversations,
  readManifest,
  readStates,
} from './format.ts';
import { scan } from './message-file.ts';

/** What an atomic write leaves when it is killed. */
const LEFTOVER = /^(export\.json|conversations\.jsonl|[a-z0-9-]+-[0-9a-f]{10}\.(json|md))\.\d+$/;
const LOCK_NAME = /^\.lock-\d+-\w+$/;
const DESKTOP_LITTER = /^(\.DS_Store|Thumbs\.db|desktop\.ini|lost\+found)$/;

export type Slot = 'copy' | 'draft';

export interface Exporter extends Identity {
  isDemo: boolean;
}

const jsonLines = (records: unknown[]): string => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** Throws unless the folder is new, empty, or this user's export. */
export function checkFolder(folder: string, { email, isDemo }: Exporter): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw usageError(`${folder} is a file.`, 'Export into a new or empty folder.');
  }
  const manifest = readManifest(folder);
  const other = namesIn(folder).find(
    (name) => ![LOCK_NAME, LEFTOVER, DESKTOP_LITTER].some((pattern) => pattern.test(name)),
  );
  if (!manifest && other) {
    throw usageError(`${folder} holds other files, such as ${other}.`, 'Export into a new or empty folder.');
  }
  if (manifest && manifest.account !== email && (manifest.account || isDemo)) {
    throw usageError(
      `${folder} holds the export of another account: ${manifest.account ?? 'one that used CHATMCP_TOKEN'}.`,
      manifest.account ? `Use another folder, or run it with --account ${manifest.account}.` : 'Use another folder.',
    );
  }
}

/** An export, opened for writing. Data is written first and recorded after, so a run can die at any point. */
export class ExportWriter {
  readonly folder: string;
  readonly manifest: Manifest;
  readonly states: Map<string, ConversationState>;
  readonly close: () => void;

  constructor(folder: string, exporter: Exporter) {
    checkFolder(folder, exporter);
    makePrivateFolder(folder);
    this.folder = folder;
    this.close = takeLock(folder, '.lock', `Another export is running in ${folder}`).release;
    try {
      const { email: account, userId } = exporter;
      this.manifest = readManifest(folder) ?? { format: FORMAT, account, userId, listed: false, unfinished: [] };
      this.states = readStates(folder);
      for (const place of [folder, join(folder, 'state'), join(folder, 'transcripts')]) {
        for (const name of namesIn(place)) if (LEFTOVER.test(name)) rmSync(join(place, name), { force: true });
      }
    } catch (error) {
      this.close();
      throw error;
    }
  }

  async saveManifest(changes: Partial<Manifest> = {}): Promise<void> {
    await writePrivateJson(join(this.folder, MANIFEST), Object.assign(this.manifest, changes));
    for (const name of ['messages', 'state']) makePrivateFolder(join(this.folder, name));
  }

  /** Conversations that the user has left, or did not ask for this time, stay. */
  async saveConversations(current: Conversation[]): Promise<void> {
    const ids = new Set(current.map((conversation) => conversation.conversationId));
    const others = readConversations(this.folder).filter((conversation) => !ids.has(conversation.conversationId));
    await writePrivateFile(join(this.folder, CONVERSATIONS), jsonLines([...current, ...others]));
  }

  async saveState({ name, ...state }: ConversationState): Promise<void> {
    await writePrivateJson(pathsOf(this.folder, name).state, state);
    this.states.set(state.conversationId, { name, ...state });
  }

  /** Whether the file still holds all that its state records. */
  isIntact(name: string, slot: Slot, copy: Copy): boolean {
    return (statSync(pathsOf(this.folder, name)[slot], { throwIfNoEntry: false })?.size ?? 0) >= copy.bytes;
  }

  /** Drops what a dead run wrote but never recorded, and returns the IDs of the messages that stay. */
  async reopen(name: string, slot: Slot, copy: Copy): Promise<Set<string>> {
    const path = pathsOf(this.folder, name)[slot];
    const ids = new Set<string>();
    for (const [message] of scan(path, copy.bytes)) ids.add(message.messageId);
    await appendFile(path, '', { mode: PRIVATE_FILE });
    if (statSync(path).size > copy.bytes) await truncate(path, copy.bytes);
    return ids;
  }

  /** Returns the number of bytes written. */
  async append(name: string, slot: Slot, messages: Message[]): Promise<number> {
    const text = jsonLines(messages);
    if (text) await appendFile(pathsOf(this.folder, name)[slot], text, { flush: true });
    return Buffer.byteLength(text);
  }

  async promoteDraft({ draft, ...state }: ConversationState): Promise<void> {
    const paths = pathsOf(this.folder, state.name);
    await rename(paths.draft, paths.copy);
    await this.saveState({ ...state, copy: draft ?? state.copy });
  }

  messagesOf({ name, copy }: ConversationState): Message[] {
    return Array.from(scan(pathsOf(this.folder, name).copy, copy.bytes), ([message]) => message);
  }

  /** The path of the transcript, if the messages have changed since it was written, or if `isWanted` and there is none. */
  staleTranscript({ name }: ConversationState, isWanted: boolean): string | undefined {
    const { copy, transcript } = pathsOf(this.folder, name);
    const changedMs = (path: string): number => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
    return (isWanted || changedMs(transcript) > 0) && changedMs(transcript) <= changedMs(copy) ? transcript : undefined;
  }
}
