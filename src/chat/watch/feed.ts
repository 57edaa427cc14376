import type { AppError } from '../../base/errors.ts';
import { textOf } from '../../base/json.ts';
import { abortable, childOf, DONE } from '../../base/system.ts';
import { SECOND_MS } from '../../base/time.ts';
import { type Conversation, type Message, placeName } from '../../model/records.ts';
import { type Omission, type Page, SEARCH_OMITS, type Tools } from '../../model/tools.ts';
import { changes, type Scope } from '../../sync/changes.ts';
import type { PollSettings } from '../../sync/poller.ts';
import type { Position } from '../../sync/position.ts';
import { serviceSource } from '../../sync/service-source.ts';
import type { SharedSource } from '../../sync/shared-source.ts';
import type { ChangeSource, ConversationList } from '../../sync/source.ts';
import type { ChatContext } from '../context.ts';

const COSTLIEST_NAMED = 3;

export interface FeedOptions extends Omit<Scope, 'checksNow'> {
  pageSize?: number;
  /** For one place: its latest page, if that is already here. */
  latestPage?: Page<Message>;
  /** Of messages that have their facts and no text, those that could be wanted. By default they all could. */
  mayBeWanted?(outlines: Message[]): Promise<Message[]>;
}

/** `changes` for a client: it keeps the names current, shares with other processes, and says what it may be missing. */
export class Feed {
  readonly position: Position;
  readonly #chat: ChatContext;
  readonly #options: FeedOptions;
  /** The requests that each conversation has taken. */
  readonly #reads = new Map<string, number>();
  /** What is wrong and has been said. */
  #said = new Set<string>();
  #wasIncomplete = false;
  #hasFailed = false;
  #shared: SharedSource | undefined;
  #list: ConversationList | undefined;
  #latestPage: Page<Message> | undefined;

  constructor(chat: ChatContext, position: Position, options: FeedOptions) {
    this.position = position;
    this.#chat = chat;
    this.#options = options;
    this.#latestPage = options.latestPage;
  }

  get isOnePlace(): boolean {
    return this.#options.places?.length === 1;
  }

  /** As the latest poll listed them. */
  get conversations(): Conversation[] {
    return this.#list?.conversations ?? [];
  }

  /** When the latest poll's list was made, by this machine's clock. */
  get listedMs(): number | undefined {
    return this.#shared?.listedMs;
  }

  /** Set where some messages can be found only by search. */
  get omits(): Omission[] | undefined {
    const restsOnSearch = !this.#options.places && (this.#list?.isCut || this.position.hasUnmoved);
    return restsOnSearch ? SEARCH_OMITS : undefined;
  }

  /** Why a conversation could not be read, or the check not be made. */
  get failure(): AppError | undefined {
    return this.#failures[0]?.error ?? this.position.checkFailure?.error;
  }

  /** The caller passes each page to `position.acknowledge` before it takes the next. */
  async *poll({ checksNow, maxListAgeMs }: PollSettings): AsyncGenerator<Page<Message>> {
    const stop = childOf(this.#chat.signal);
    const shared = this.isOnePlace ? undefined : await this.#openShared();
    const own = this.#ownSource(stop.signal);
    const source = shared?.forPoll(own, maxListAgeMs) ?? own;
    try {
      await shared?.takeTurn(stop.signal, maxListAgeMs > 0);
      const conversations = async (): Promise<ConversationList> => this.#noteList(await source.conversations());
      for await (const page of changes({ ...source, conversations }, this.position, { ...this.#options, checksNow })) {
        if (page.whyIncomplete && !this.#wasIncomplete) this.#chat.notify(page.whyIncomplete.message);
        this.#wasIncomplete ||= Boolean(page.whyIncomplete);
        this.#sayWhatIsWrong();
        yield page;
      }
      this.#hasFailed = false;
    } catch (error) {
      this.#hasFailed = true;
      throw error;
    } finally {
      shared?.endTurn();
      stop.abort(DONE);
    }
    this.#sayWhatIsWrong();
  }

  /** The conversations that have taken most requests, with how many. */
  get costliest(): [conversationId: string, reads: number][] {
    return this.isOnePlace ? [] : [...this.#reads].sort(([, a], [, b]) => b - a).slice(0, COSTLIEST_NAMED);
  }

  get #failures(): { conversationId: string; error: AppError }[] {
    const all = [...this.position.conversations];
    return all.flatMap(([conversationId, { failure }]) => (failure ? { conversationId, error: failure.error } : []));
  }

  #nameOf(conversationId: string): string {
    return placeName(conversationId, this.#chat.directory.book);
  }

  async #openShared(): Promise<SharedSource> {
    const { SharedSource } = await import('../../sync/shared-source.ts');
    const { FactStore } = await import('../../store/facts.ts');
    const { cache, clock } = this.#chat;
    const { mayBeWanted } = this.#options;
    this.#shared ??= new SharedSource({ store: new FactStore(cache, clock), clock, mayBeWanted });
    return this.#shared;
  }

  #ownSource(signal: AbortSignal): ChangeSource {
    const chat = this.#chat;
    // In an outage the next poll is the retry. Retries within each poll would fill the ledger.
    const purpose = this.#hasFailed ? 'singleTry' : undefined;
    const tools: Tools = {
      ...chat.tools,
      call: (call, options) => {
        const id = textOf(call.arguments.conversationId);
        if (id) this.#reads.set(id, (this.#reads.get(id) ?? 0) + 1);
        return chat.tools.call(call, { ...options, purpose: this.isOnePlace ? purpose : undefined });
      },
    };
    // The first poll can use the list that was just made to look a name up.
    const maxAgeMs = this.#list ? 0 : SECOND_MS;
    const list = (): Promise<Page<Conversation>> => abortable(chat.directory.refresh(purpose, maxAgeMs), signal);
    const source = serviceSource({ ...chat, tools, signal }, list, this.#options.pageSize);
    return {
      ...source,
      latest: async (place, until) => {
        const early = this.#latestPage;
        this.#latestPage = undefined;
        return early ?? source.latest(place, until);
      },
    };
  }

  #noteList(list: ConversationList): ConversationList {
    this.#list = list;
    this.#chat.directory.book.noteConversations(list.conversations);
    return list;
  }

  /** Each thing is said once, for as long as it lasts. */
  #sayWhatIsWrong(): void {
    const wrong = new Map<string, string>();
    for (const { conversationId: id, error } of this.#failures) {
      wrong.set(id, `Cannot read ${this.#nameOf(id)} just now, so its messages will come later. ${error.message}`);
    }
    const { checkFailure } = this.position;
    if (checkFailure) {
      wrong.set(
        'check',
        `Cannot search just now for replies that do not count as activity. ${checkFailure.error.message}`,
      );
    }
    if (this.omits && this.#list?.isCut) {
      wrong.set(
        'cut',
        'The service did not list every conversation. In the others, only what search finds will be shown.',
      );
    }
    if (this.omits && this.position.hasUnmoved) {
      wrong.set(
        'unmoved',
        "A message did not move its conversation's last activity. Such messages can be ten minutes late, and those from apps or in muted spaces show only with the next one that does. A watch of one place is not affected.",
      );
    }
    for (const [key, text] of wrong) if (!this.#said.has(key)) this.#chat.notify(text);
    this.#said = new Set(wrong.keys());
  }
}
