import { groupBy } from '../../base/collections.ts';
import { toAppError } from '../../base/errors.ts';
import { toMs } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import type { InboxEntry, Message, ShownMessage } from '../../model/records.ts';
import type { WhyIncomplete } from '../../model/tools.ts';
import { FactStore } from '../../store/facts.ts';
import { INDEX_DELAY } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { unfinishedMarking } from '../inbox/unfinished.ts';
import { UnreadList } from '../inbox/unread-list.ts';
import { Tags } from '../marks/tags.ts';
import { type InboxSettings, inboxSettings, NO_SETTINGS } from '../recent/settings.ts';
import { MOST_COUNTED, Survey } from '../unread/survey.ts';

const MOST_HELD = 5000;

interface Summary {
  /** As an inbox shows them. */
  inOrder: ShownMessage[];
  entries: Map<string, InboxEntry>;
  mentions: number;
  /** How many more may be unread in each conversation, which search cannot see and an inbox does not show. */
  unsearched: Map<string, number>;
}

/** What is not known to be read, kept current: from surveys, from the messages that arrive, and from marking. */
export class Unread {
  /** Whether there are more than are held. */
  isCut = false;
  /** What the latest survey may have missed. */
  whyIncomplete: WhyIncomplete | undefined;
  settings: InboxSettings = NO_SETTINGS;
  readonly #chat: ChatContext;
  readonly #messages = new Map<string, ShownMessage>();
  /** Those that are not for the inbox. They may lack their text. */
  #others = new Map<string, Message>();
  readonly #mentions = new Set<string>();
  /** Marked here, which search may take a while to notice. */
  readonly #markedMs = new Map<string, number>();
  #tags: Tags | undefined;
  #summary: Summary | undefined;

  constructor(chat: ChatContext) {
    this.#chat = chat;
  }

  /** The same object until something changes. */
  get summary(): Summary {
    if (this.#summary) return this.#summary;
    const isWanted = (message: Message): boolean => !this.#tags?.isPutOff(message);
    const all = [...this.#messages.values()].filter(isWanted).reverse();
    const rules = { isMention: (message: Message) => this.isMention(message), pinned: this.settings.pinned };
    const { inOrder, entries } = new UnreadList(this.#chat.directory.book, all, rules);
    const others = groupBy([...this.#others.values()].filter(isWanted), ({ messageId }) => conversationIdOf(messageId));
    this.#summary = {
      inOrder: inOrder.map((message) => ({ ...(message as ShownMessage), mentionsMe: this.isMention(message) })),
      entries: new Map(entries.map((entry) => [entry.conversationId, entry])),
      mentions: all.filter(rules.isMention).length,
      unsearched: new Map([...others].map(([id, some]) => [id, some.length])),
    };
    return this.#summary;
  }

  has({ messageId }: Message): boolean {
    return this.#messages.has(messageId) || this.#others.has(messageId);
  }

  isMention({ messageId }: Message): boolean {
    return this.#mentions.has(messageId);
  }

  /** All of them in these conversations, whether or not they are for the inbox. */
  in(conversationIds: string[]): Message[] {
    const ids = new Set(conversationIds);
    return [...this.#messages.values(), ...this.#others.values()].filter((one) =>
      ids.has(conversationIdOf(one.messageId)),
    );
  }

  add(messages: ShownMessage[], mentions: Message[] = []): void {
    for (const message of messages) {
      this.#messages.set(message.messageId, message);
      this.#others.delete(message.messageId);
      this.#markedMs.delete(message.messageId);
    }
    for (const { messageId } of mentions) this.#mentions.add(messageId);
    for (const id of this.#messages.keys()) {
      if (this.#messages.size <= MOST_HELD) break;
      this.isCut = true;
      if (!this.#mentions.has(id)) this.#messages.delete(id);
    }
    if (messages.length > 0) this.#summary = undefined;
  }

  addOthers(messages: Message[]): void {
    for (const message of messages) {
      this.#others.set(message.messageId, message);
      this.#markedMs.delete(message.messageId);
    }
    this.#summary = undefined;
  }

  remove(messages: Message[]): void {
    for (const { messageId } of messages) {
      this.#messages.delete(messageId);
      this.#others.delete(messageId);
      this.#markedMs.set(messageId, this.#chat.clock.now());
    }
    this.#summary = undefined;
  }

  /** After `done` or `later`, or when time has passed. */
  reloadTags(): void {
    this.#tags = new Tags(this.#chat);
    this.#summary = undefined;
  }

  /** Surveys anew, and lets go of what has been read elsewhere. `onSearched` is called when the first part is in. */
  async refresh(onSearched?: () => void): Promise<void> {
    const chat = this.#chat;
    const settledMs = chat.clock.now() - toMs(INDEX_DELAY);
    for (const [id, atMs] of this.#markedMs) if (atMs < settledMs) this.#markedMs.delete(id);
    const held = [...this.#messages.values()];
    this.settings = await inboxSettings(chat);
    const scope = { places: [], types: [], most: MOST_COUNTED, settings: this.settings, findsMentions: true };

    await FactStore.during(chat, async (store) => {
      const survey = new Survey(chat, store, scope);
      await survey.run(async () => {
        if (!survey.hasSearched) return;
        this.reloadTags();
        await this.#take(survey, survey.searched);
        onSearched?.();
      });
      if (!survey.hasSearched) throw toAppError(survey.failure ?? survey.whyIncomplete);
      await this.#settle(survey, held);
      const failure = survey.failure ? toAppError(survey.failure) : undefined;
      this.whyIncomplete = failure ?? survey.whyIncomplete ?? unfinishedMarking(chat);
    });
  }

  async #take(survey: Survey, messages: Message[]): Promise<void> {
    const named = await this.#chat.directory.addNames(messages.toReversed());
    const unmarked = named.filter(({ messageId }) => !this.#markedMs.has(messageId));
    this.add(unmarked, unmarked.filter(survey.isMention));
    this.isCut = survey.isCut;
  }

  async #settle(survey: Survey, held: Message[]): Promise<void> {
    const { marks, recent } = survey;
    // They may lie before the period. Past the limit, search has not been asked about most of them.
    if (!survey.isCut) await marks.settle(held);
    for (const message of held) if (marks.stateOf(message) === 'read') this.#messages.delete(message.messageId);

    const unheld = survey.items.filter(({ messageId }) => !this.#messages.has(messageId));
    const { inOrder } = new UnreadList(this.#chat.directory.book, unheld, survey);
    const wanted = inOrder.slice(0, MOST_COUNTED);
    await recent.fetchText(wanted);
    await this.#take(survey, wanted.flatMap((message) => recent.wholeOf(message) ?? []).reverse());
    this.isCut ||= wanted.length < inOrder.length;

    const isNew = ({ messageId }: Message): boolean => !this.#messages.has(messageId) && !this.#markedMs.has(messageId);
    this.#others = new Map(survey.others.filter(isNew).map((message) => [message.messageId, message]));
    this.#summary = undefined;
  }
}
