import { groupBy } from '../../base/collections.ts';
import { AppError } from '../../base/errors.ts';
import { contains, type Instant, latest } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import { EVERYTHING } from '../../paging/listing.ts';
import { collectWhole, paginate } from '../../paging/paginate.ts';
import { listingAmong, searchAmong } from '../../service/search.ts';
import type { ChatContext } from '../context.ts';
import { markIdOf, markPlaceOf, OwnMarks } from '../marks/own-marks.ts';
import { findMe } from '../names/people.ts';
import { findMeWithSecondLook, withSecondLook } from './second-look.ts';

/**
 * What is known about which messages are read. Only search can tell, and a message that it does not call unread may
 * just be one that it cannot see. So a message is known to be read only if search finds it, and not as unread.
 */
export class ReadState {
  readonly #chat: ChatContext;
  readonly #ownMarks: OwnMarks;
  readonly #isForMarking: boolean;
  /** The only marks of our own to go by. Undefined for all of them. */
  readonly #trusted?: Set<string>;
  readonly halfMarked: Place[];
  readonly #unread = new Set<string>();
  /** The time of the earliest unread message under each read mark. */
  readonly #firstUnread = new Map<string, Instant>();
  readonly #checked = new Set<string>();
  readonly #indexed = new Set<string>();
  /** Messages that were taken as proof that all before them is read, and are still to be confirmed. */
  #proofs: Message[] = [];

  /**
   * A mark that chatmcp set may have been moved back in Chat since. So `forMarking` relies only on those that are
   * `trusted`, or were set for an earlier page of the same inbox.
   */
  constructor(chat: ChatContext, unread: Message[], { forMarking = false, trusted = new Set<string>() } = {}) {
    this.#chat = chat;
    this.#ownMarks = new OwnMarks(chat);
    this.#isForMarking = forMarking;
    this.halfMarked = forMarking ? this.#ownMarks.halfMarked : [];
    if (forMarking)
      this.#trusted = new Set([...trusted, ...[...this.halfMarked, ...this.#ownMarks.paged].map(placeId)]);
    this.#noteUnread(unread);
  }

  isHalfMarked(place: Place): boolean {
    return this.halfMarked.some((one) => placeId(one) === placeId(place));
  }

  /** One's own message is never unread, and so says nothing about the read mark. */
  isOwn({ sender }: Message): boolean {
    return this.#chat.directory.book.isMe(sender);
  }

  /** Asks search which of these it can see, unless none of them could be known to be read. */
  async check(messages: Message[]): Promise<void> {
    const open = messages.filter((message) => this.#mayBeRead(message) && !this.#checked.has(message.messageId));
    if (open.length === 0) return;
    for (const id of (await searchAmong(this.#chat, open, {})).keys()) this.#indexed.add(id);
    for (const { messageId } of open) this.#checked.add(messageId);
  }

  /** The time from which a place's messages may be unread, if these messages of it, or an earlier marking, show one. */
  unreadFrom(place: Place, messages: Message[]): Instant | undefined {
    const proof = oldestFirst(messages.filter((one) => this.#indexed.has(one.messageId) && this.#mayBeRead(one))).at(
      -1,
    );
    if (proof) this.#proofs.push(proof);
    const own = !this.#trusted || this.#trusted.has(placeId(place)) ? this.#ownMarks.readTo(place) : undefined;
    // An unread message before our mark shows that it has been moved back since.
    const holds = own !== undefined && own <= (this.#firstUnread.get(placeId(place)) ?? own);
    return latest(proof && timeOf(proof) + 1n, holds ? own : undefined);
  }

  /** False if a proof does not hold: it was indexed only after the search for unread messages, or is the user's. */
  async confirm(): Promise<boolean> {
    const proofs = this.#proofs;
    this.#proofs = [];
    if (proofs.length === 0) return true;
    const chat = this.#chat;
    const search = listingAmong(chat, proofs, { isUnread: true });
    const [unread] = await Promise.all([
      collectWhole(paginate(chat, this.#isForMarking ? withSecondLook(search) : search, EVERYTHING)),
      this.#isForMarking ? findMeWithSecondLook(chat) : findMe(chat),
    ]);
    this.#noteUnread(unread.records);
    return proofs.every((message) => this.#mayBeRead(message));
  }

  #mayBeRead(message: Message): boolean {
    const firstUnread = this.#firstUnread.get(markIdOf(message));
    return (
      message.sender?.userType !== 'APP' &&
      !this.#unread.has(message.messageId) &&
      !this.isOwn(message) &&
      (firstUnread === undefined || timeOf(message) < firstUnread)
    );
  }

  #noteUnread(messages: Message[]): void {
    for (const message of messages) {
      const id = markIdOf(message);
      this.#unread.add(message.messageId);
      if (timeOf(message) <= (this.#firstUnread.get(id) ?? timeOf(message))) this.#firstUnread.set(id, timeOf(message));
    }
  }
}

/** Does work that calls `unreadFrom`, and does it again if what that relied on is not confirmed. */
export async function confirmed<T>(state: ReadState, work: () => Promise<T>): Promise<T> {
  for (let tries = 0; tries < 4; tries++) {
    const result = await work();
    if (await state.confirm()) return result;
  }
  throw new AppError('temporary', 'The unread messages kept changing while they were being checked.', 'Run it again.');
}

/** The messages less the user's own and those that are known to be read. */
export async function withoutRead(chat: ChatContext, messages: Message[]): Promise<Message[]> {
  if (messages.length === 0) return messages;
  await findMe(chat);
  const state = new ReadState(chat, []);
  await state.check(messages);
  const groups = groupBy(messages, markIdOf);
  const findBounds = async (): Promise<Map<string, Instant | undefined>> =>
    new Map([...groups].map(([id, group]) => [id, state.unreadFrom(markPlaceOf(group[0]), group)]));
  const bounds = await confirmed(state, findBounds);
  return messages.filter(
    (message) => !state.isOwn(message) && contains({ since: bounds.get(markIdOf(message)) }, timeOf(message)),
  );
}
