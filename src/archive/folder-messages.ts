import { errorCode, messageOf } from '../base/errors.ts';
import type { TaskContext } from '../base/system.ts';
import type { Range } from '../base/time.ts';
import type { Counting } from '../model/counts.ts';
import { type Message, timeOf, type User } from '../model/records.ts';
import type { Page } from '../model/tools.ts';
import { NoSqlite } from '../store/sqlite.ts';
import { type ConversationState, pathsOf } from './format.ts';
import type { IndexSearch, NamedFile } from './index/search.ts';
import { MessageFile, StoredLine, stampOf, type Tally } from './message-file.ts';
import { Scan } from './scan.ts';
import type { Found, Lookup, MessageSource, Ref } from './store.ts';

const READ_ONLY = /^(EACCES|EROFS|EPERM)$|readonly database/;

/** An export opens its folder again after each change. */
const toldOfNoSqlite = new WeakSet<TaskContext>();

function explainNoIndex(error: unknown, task: TaskContext): void {
  if (error instanceof NoSqlite) {
    if (!toldOfNoSqlite.has(task)) task.notify(`With no SQLite for an index, searches read the files. ${error.fix}`);
    toldOfNoSqlite.add(task);
    return;
  }
  const isReadOnly = READ_ONLY.test(errorCode(error) ?? '') || READ_ONLY.test(messageOf(error));
  if (!isReadOnly) task.notify(`The index cannot be used just now, so the files are read instead: ${messageOf(error)}`);
}

/** The messages of an export: through its index, or by reading the files where that cannot be used. */
export class FolderMessages implements MessageSource {
  readonly #files: Map<string, NamedFile>;
  readonly #tallies = new Map<string, Tally>();
  readonly #recorded: Map<string, number>;
  readonly #scan: Scan;
  #index: IndexSearch | undefined;
  #onIndexFault: (error: unknown, areFilesUnchanged: boolean) => void = () => {};

  private constructor(folder: string, states: ConversationState[]) {
    this.#files = new Map(
      states.map(({ conversationId, name }) => [
        conversationId,
        { name, file: new MessageFile(pathsOf(folder, name).copy) },
      ]),
    );
    this.#recorded = new Map(states.map(({ conversationId, copy }) => [conversationId, copy.count]));
    this.#scan = new Scan([...this.#files.keys()], (conversationId) => this.#messagesIn(conversationId));
  }

  static async open(folder: string, states: Iterable<ConversationState>, task: TaskContext): Promise<FolderMessages> {
    const messages = new FolderMessages(
      folder,
      [...states].sort((a, b) => (a.name < b.name ? -1 : 1)),
    );
    try {
      const { openIndex, dropIfDamaged } = await import('./index/open.ts');
      messages.#index = await openIndex(folder, messages.#files, task);
      messages.#onIndexFault = dropIfDamaged.bind(undefined, folder);
    } catch (error) {
      task.signal.throwIfAborted();
      explainNoIndex(error, task);
    }
    return messages;
  }

  senders(): User[] {
    return (this.#index ?? this.#scan).senders();
  }

  /** Undefined for a file that has been neither indexed nor read. */
  tally(conversationId: string): Tally | undefined {
    return this.#tallies.get(conversationId) ?? this.#index?.tally(conversationId);
  }

  /** Whether the index may hold words that the files no longer do. */
  get mayHoldOldWords(): boolean {
    return this.#index?.hasDroppedLines ?? true;
  }

  *find(lookup: Lookup): Generator<Found[]> {
    let last: Found | undefined;
    try {
      for (const batch of this.#index?.find(lookup) ?? []) {
        last = batch.at(-1) ?? last;
        yield batch;
      }
      if (this.#index) return;
    } catch (error) {
      // An export has replaced a file or is writing the index, or one of them is damaged. The files have the answer.
      const index = this.#index;
      this.#index = undefined;
      index?.close();
      if (index) this.#onIndexFault(error, this.#isAsIndexed(index));
    }
    const time = last && timeOf(last.message);
    const rest: Range = time === undefined ? {} : lookup.isOldestFirst ? { since: time + 1n } : { until: time };
    yield* this.#scan.find({ ...lookup, range: { ...lookup.range, ...rest } });
  }

  count(lookup: Lookup, counting: Counting): Iterable<Page<Message>> | undefined {
    // A file with more lines than its state records may hold a message twice, which only reading tells.
    const isAsRecorded = (id: string): boolean => this.#index?.tally(id)?.count === this.#recorded.get(id);
    return [...lookup.conversationIds].every(isAsRecorded) ? this.#index?.count(lookup, counting) : undefined;
  }

  close(): void {
    this.#index?.close();
    this.#index = undefined;
    for (const { file } of this.#files.values()) file.close();
  }

  /** Whether every file looks as it did when it was indexed. */
  #isAsIndexed(index: IndexSearch): boolean {
    return [...this.#files].every(([id, { file }]) => stampOf(file.stats) === index.tally(id)?.stamp);
  }

  *#messagesIn(conversationId: string): Generator<[Message, () => Ref]> {
    const { file } = this.#files.get(conversationId) as NamedFile;
    const tally = { count: 0, faults: 0 };
    for (const [message, line] of file.messages(tally)) yield [message, () => StoredLine.of(file, line)];
    this.#tallies.set(conversationId, tally);
  }
}
