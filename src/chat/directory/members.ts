import { DAY_MS, MINUTE_MS } from '../../base/time.ts';
import { EVERYONE } from '../../model/people.ts';
import { CONVERSATION_TYPES, isDirectOrGroup, type Message, memberOf, type User } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { EVERYTHING } from '../../paging/listing.ts';
import { collectWhole, paginate } from '../../paging/paginate.ts';
import type { ToolContext } from '../../service/context.ts';
import { memberListing } from '../../service/members.ts';
import type { NameBook } from './book.ts';

/** A look-up that failed is left alone for this long, unless the work depends on it. */
export const RETRY_AFTER_MS = MINUTE_MS;
/** Member lists that one search for a person may ask for. They are remembered, so the next search goes on. */
export const MOST_MEMBER_LISTS = 100;
const NAMELESS_MENTION = /<chat-user(?![^<>]{0,500}data-display-name)[^<>]{0,500}>|<users\/[\w-]+>/g;
/** People join group chats, and the members of one are asked for again after this long. */
const MEMBERS_FRESH_MS = DAY_MS;
/** A large space is not paged through for the sake of one name. */
const MOST_MEMBERS = 200;

/** Finds the names that a display lacks, from member lists. Each list is asked for at best effort, and remembered. */
export class MemberNames {
  readonly #context: ToolContext;
  readonly #book: NameBook;
  readonly #failedMs = new Map<string, number>();
  readonly #underWay = new Map<string, Promise<User[]>>();

  constructor(context: ToolContext, book: NameBook) {
    this.#context = context;
    this.#book = book;
  }

  /** Whether a conversation has no name and its members are still to be asked for. A group may have silent ones. */
  isUnnamed(conversationId: string): boolean {
    const { displayName, participants, conversationType } = this.#book.conversation(conversationId);
    if (displayName || !isDirectOrGroup(conversationType)) return false;
    return !(participants && conversationType === CONVERSATION_TYPES.dm) && !this.#wasAsked(conversationId);
  }

  /** Whether a conversation with no name may have members who are not known, even after asking. */
  mayLackSomeone(conversationId: string): boolean {
    const { displayName, conversationType, isWhole, membersAt } = this.#book.conversation(conversationId);
    if (displayName || !isDirectOrGroup(conversationType) || isWhole) return false;
    return membersAt !== undefined || this.isUnnamed(conversationId);
  }

  /** For unnamed conversations, and for senders and mentions that come with only an ID. True if it asked for any. */
  async findFor(records: ({ conversationId: string } & Partial<Message>)[]): Promise<boolean> {
    const book = this.#book;
    const nameless = new Map<string, Set<string>>();
    for (const { conversationId, sender, plaintextBody } of records) {
      const people = [
        sender?.userId ?? [],
        plaintextBody?.match(NAMELESS_MENTION)?.flatMap((tag) => /users\/[\w-]+/.exec(tag) ?? []) ?? [],
      ].flat();
      const unknown = people.filter((userId) => userId !== EVERYONE && !book.person(userId));
      if (!this.isUnnamed(conversationId) && (unknown.length === 0 || this.#wasAsked(conversationId))) continue;
      nameless.set(conversationId, new Set([...(nameless.get(conversationId) ?? []), ...unknown]));
    }
    const due = [...nameless].filter(([id]) => this.#ageOf(this.#failedMs.get(id)) >= RETRY_AFTER_MS);
    await Promise.all(due.map(([id, userIds]) => this.#ask(id, [...userIds])));
    return due.length > 0;
  }

  /** A whole member list, for work that depends on it. A request that is under way is shared. */
  listNow(conversationId: string): Promise<User[]> {
    const members =
      this.#underWay.get(conversationId) ??
      this.#list(conversationId).finally(() => this.#underWay.delete(conversationId));
    this.#underWay.set(conversationId, members);
    return members;
  }

  async #list(conversationId: string): Promise<User[]> {
    const context = this.#context;
    const { records } = await collectWhole(
      paginate(context, memberListing(context, conversationId, 'lookup'), EVERYTHING),
    );
    const members = records.map(memberOf);
    // The book needs them only for a chat that goes by the names of its people.
    if (!this.#book.conversation(conversationId).displayName)
      this.#book.noteMembers(conversationId, { records: members }, context.clock.now());
    return members;
  }

  async #ask(conversationId: string, wanted: string[]): Promise<void> {
    const { clock } = this.#context;
    let members: Page<User> = { records: [] };
    try {
      const listing = memberListing(this.#context, conversationId, 'bestEffort');
      for await (const { records, next, whyIncomplete } of paginate(this.#context, listing, { limit: MOST_MEMBERS })) {
        members = {
          records: members.records.concat(records.map(memberOf)),
          next,
          whyIncomplete: members.whyIncomplete ?? whyIncomplete,
        };
        this.#book.noteMembers(conversationId, members, clock.now());
        if (
          !this.#book.conversation(conversationId).participants &&
          wanted.every((userId) => this.#book.person(userId))
        )
          break;
      }
    } catch {
      this.#failedMs.set(conversationId, clock.now());
    }
  }

  #wasAsked(conversationId: string): boolean {
    return this.#ageOf(this.#book.conversation(conversationId).membersAt) < MEMBERS_FRESH_MS;
  }

  #ageOf(atMs: number | undefined): number {
    return this.#context.clock.now() - (atMs ?? Number.NEGATIVE_INFINITY);
  }
}
