import type { AppError } from '../../base/errors.ts';
import { abortable, childOf, DONE } from '../../base/system.ts';
import { SECOND_MS } from '../../base/time.ts';
import type { Place } from '../../model/links.ts';
import { type Conversation, type Message, placeName } from '../../model/records.ts';
import { type Omission, type Page, SEARCH_OMITS } from '../../model/tools.ts';
import { type ChangeSource, type ConversationList, changes, type Scope } from '../../sync/changes.ts';
import type { Turn } from '../../sync/poller.ts';
import type { Position } from '../../sync/position.ts';
import { serviceSource } from '../../sync/service-source.ts';
import type { SharedSource } from '../../sync/shared-source.ts';
import type { ChatContext } from '../context.ts';

const COSTLIEST_NAMED = 3;

export interface FeedOptions extends Omit<Scope, 'checksNow'> {
  pageSize?: number;
  /** For one place: its latest page, if that is already here. */
  latestPage?: Page<Message>;
  /** Of messages that have their facts and no text, those that could be wanted. By default they all could. */
  mayBeWanted?(outlines: Message[]): Promise<Message[]>;
}

/** What the first poll of one place would ask for. */
export function latestPageOf(chat: ChatContext, place: Place, pageSize?: number): Promise<Page<Message>> {
  return serviceSource(chat, () => chat.directory.refresh(undefined), pageSize).latest(place, undefined);
}

/** `changes` for a client: it keeps the names current, shares with other processes, and says what it may be missing. */
export class Feed {
  readonly position: Position;
  readonly #chat: ChatContext;
  readonly #options: FeedOptions;
  /** How often each conversation has been read. */
  readonly #reads = new Map<string, number>();
  /** What is wrong and has been said. */
  #said = new Set<string>();
  #hasHadShortfall = false;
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

  /** Why a conversation that is still listed could not be read, if one could not. */
  get failure(): AppError | undefined {
    return this.#failures[0]?.error;
  }

  /** The caller passes each page to `position.acknowledge` before it takes the next. */
  async *poll({ checksNow, maxListAgeMs }: Turn): AsyncGenerator<Page<Message>> {
    const stop = childOf(this.#chat.signal);
    const shared = this.isOnePlace ? undefined : await this.#openShared();
    const own = this.#ownSource(stop.signal);
    const source = shared?.around(own, maxListAgeMs) ?? own;
    try {
      await shared?.takeTurn(stop.signal, maxListAgeMs === 0);
      const conversations = async (): Promise<ConversationList> => this.#noteList(await source.conversations());
      for await (const page of changes({ ...source, conversations }, this.position, { ...this.#options, checksNow })) {
        if (page.shortfall && !this.#hasHadShortfall) this.#chat.notify(page.shortfall.message);
        this.#hasHadShortfall ||= Boolean(page.shortfall);
        yield page;
      }
    } finally {
      shared?.endTurn();
      stop.abort(DONE);
    }
    this.#sayWhatIsWrong();
  }

  /** The conversations that have been read most often, with how often. */
  get costliest(): [conversationId: string, reads: number][] {
    return this.isOnePlace ? [] : [...this.#reads].sort(([, a], [, b]) => b - a).slice(0, COSTLIEST_NAMED);
  }

  get #failures(): { conversationId: string; error: AppError }[] {
    return this.conversations.flatMap(({ conversationId }) => {
      const error = this.position.conversations.get(conversationId)?.failure?.error;
      return error ? { conversationId, error } : [];
    });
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
    const { directory } = this.#chat;
    // The first poll can use the list that was just made to look a name up.
    const maxAgeMs = this.#list ? 0 : SECOND_MS;
    const list = (): Promise<Page<Conversation>> => abortable(directory.refresh(undefined, maxAgeMs), signal);
    const source = serviceSource({ ...this.#chat, signal }, list, this.#options.pageSize);
    return {
      ...source,
      latest: async (place, until) => {
        const early = this.#latestPage;
        this.#latestPage = undefined;
        this.#reads.set(place.conversationId, (this.#reads.get(place.conversationId) ?? 0) + 1);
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
      wrong.set(id, `Cannot read ${this.#nameOf(id)} just now, and will try again. ${error.message}`);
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
