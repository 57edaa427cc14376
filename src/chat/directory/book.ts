import { CACHE_LIFETIME_MS } from '../../base/cache.ts';
import { type Range, toMs } from '../../base/time.ts';
import { conversationIdOf, type Place } from '../../model/links.ts';
import { isOneOf, mentionsAny } from '../../model/people.ts';
import { type Conversation, isDirect, type Labels, type Message, timeOf, type User } from '../../model/records.ts';
import type { Identity, Page } from '../../model/tools.ts';

const PEOPLE_KEPT = 200;
const PEOPLE_NAMED = 3;

export interface KnownConversation extends Pick<Conversation, 'conversationId' | 'displayName' | 'conversationType'> {
  /** For one with no name: the people seen in it. */
  userIds?: string[];
  /** When its members were last asked for. */
  membersAt?: number;
  /** Whether `userIds` came from a whole member list that identified everyone. */
  isWhole?: boolean;
  /** For a direct message: the address that found it. */
  directWith?: string;
  /** The milliseconds that its latest page of messages spanned when it was last seen. 0 if that page held them all. */
  pageSpanMs?: number;
  /** When that page began, if the conversation had by then been quiet for longer than the page spanned. Otherwise 0. */
  quietPageStartMs?: number;
}

export type KnownPerson = Pick<User, 'displayName' | 'email'> & { userId: string; isApp?: boolean };

export interface BookContents {
  createdAt: number;
  /** When the service last listed the conversations. */
  listedAt?: number;
  myUserId?: string;
  /** Whoever is in two direct messages. That is good enough for naming them, but not for a filter. */
  likelyMyUserId?: string;
  conversations: KnownConversation[];
  people: KnownPerson[];
}

/** The names of conversations and people seen so far. It never holds message text. */
export class NameBook {
  isChanged = false;
  #contents: BookContents;
  readonly #identity: Identity;
  readonly #conversations: Map<string, KnownConversation>;
  readonly #people: Map<string, KnownPerson>;

  constructor(contents: BookContents, identity: Identity) {
    this.#contents = contents;
    this.#identity = identity;
    this.#conversations = new Map(contents.conversations.map((known) => [known.conversationId, known]));
    this.#people = new Map(contents.people.map((known) => [known.userId, known]));
  }

  get contents(): BookContents {
    return { ...this.#contents, conversations: this.conversations, people: this.people };
  }

  get conversations(): KnownConversation[] {
    return [...this.#conversations.values()];
  }

  get people(): KnownPerson[] {
    return [...this.#people.values()];
  }

  get listedAt(): number | undefined {
    return this.#contents.listedAt;
  }

  get me(): Identity {
    const userId = this.#contents.myUserId ?? this.#identity.userId;
    return { userId, email: this.#identity.email ?? this.#people.get(userId ?? '')?.email };
  }

  isMe(user: User | undefined): boolean {
    return isOneOf(this.#myAliases)(user);
  }

  /** Going by what is known of the user so far. A mention of everyone counts. */
  mentionsMe(message: Message): boolean {
    return mentionsAny(this.#myAliases)(message);
  }

  /** Forgets everything once the oldest entry has been kept for as long as is allowed. */
  expire(nowMs: number): void {
    if (nowMs - this.#contents.createdAt < CACHE_LIFETIME_MS) return;
    this.#contents = { createdAt: nowMs, conversations: [], people: [] };
    this.#conversations.clear();
    this.#people.clear();
    this.isChanged = true;
  }

  knows(conversationId: string): boolean {
    return this.#conversations.has(conversationId);
  }

  person(userId: string): string | undefined {
    const known = this.#people.get(userId);
    return known?.displayName || known?.email;
  }

  conversation(conversationId: string): ReturnType<Labels['conversation']> & Partial<KnownConversation> {
    const known = this.#conversations.get(conversationId);
    if (!known?.userIds || known.displayName) return known ?? {};
    const myUserId = this.#hiddenUserId;
    const others = known.userIds.filter((userId) => userId !== myUserId);
    const names = others.flatMap((userId) => this.person(userId) ?? []).slice(0, PEOPLE_NAMED);
    const unnamed = others.length - names.length;
    // A group is never shown as smaller than it is.
    const rest = isDirect(known) ? '' : restOfGroup(known, unnamed);
    return { ...known, participants: names.length > 0 ? names.join(', ') + rest : undefined };
  }

  /** `isWhole` says that these are all there are, so any other has been left or deleted. */
  noteListing(conversations: Conversation[], isWhole: boolean, nowMs: number): void {
    if (isWhole) for (const known of this.#conversations.values()) known.displayName = undefined;
    this.noteConversations(conversations);
    this.#update(this.#contents, { listedAt: nowMs });
  }

  noteConversations(conversations: Conversation[]): void {
    for (const { conversationId, displayName, conversationType } of conversations) {
      this.#update(this.#entry(conversationId), { displayName: displayName || undefined, conversationType });
    }
  }

  /** Remembers that the service does not list these, so that they cause no further look-up. */
  noteUnlisted(conversationIds: string[]): void {
    for (const conversationId of conversationIds) this.#entry(conversationId);
  }

  noteDirectMessage(conversation: Conversation, email: string): void {
    this.noteConversations([conversation]);
    this.#update(this.#entry(conversation.conversationId), { directWith: email });
  }

  notePageSpan(
    { conversationId, threadId }: Place,
    { records, next }: Page<Message>,
    nowMs: number,
    { since, until }: Range = {},
  ): void {
    const known = this.#conversations.get(conversationId);
    if (!known || threadId || since !== undefined || until !== undefined || (next && records.length < 2)) return;
    const [newest = 0, oldest = 0] = [records[0], records.at(-1)].map((one) => one && toMs(timeOf(one)));
    const pageSpanMs = next ? Math.max(1, newest - oldest) : 0;
    this.#update(known, { pageSpanMs, quietPageStartMs: next && nowMs - newest > pageSpanMs ? oldest : 0 });
  }

  /** The direct message in which this address has been seen, if there is one. */
  directMessageWith(email: string): string | undefined {
    const isTheirs = (known: KnownConversation): boolean =>
      known.directWith === email ||
      (isDirect(known) &&
        this.knowsMe &&
        this.othersIn(known.conversationId).some((one) => one.toLowerCase() === email));
    const found = this.conversations.filter(isTheirs);
    return found.length === 1 ? found[0]?.conversationId : undefined;
  }

  /** With their address, if that is given: the user's own data is filed under it. */
  noteMe(me: User | undefined): void {
    if (!me?.userId) return;
    this.#update(this.#contents, { myUserId: me.userId });
    if (me.email) this.notePerson(me);
  }

  noteMessages(messages: Message[]): void {
    for (const { messageId, sender } of messages) {
      if (sender) this.notePerson(sender, conversationIdOf(messageId));
    }
  }

  /** Takes a member list as far as it has been fetched. It may come in a form that does not say who someone is. */
  noteMembers(conversationId: string, { records, next, whyIncomplete }: Page<User>, nowMs: number): void {
    const isUser = ({ userId }: User): boolean => Boolean(userId?.startsWith('users/'));
    const hasAll = !next && !whyIncomplete;
    this.#update(this.#entry(conversationId), {
      membersAt: nowMs,
      isWhole: hasAll && records.every(isUser),
      // Whoever is not in the list has left.
      ...(hasAll && records.some(({ userId }) => userId) && { userIds: undefined }),
    });
    for (const member of records) this.notePerson(member, conversationId);
  }

  notePerson({ userId, displayName, email, userType }: User, conversationId?: string): void {
    if (!userId) return;
    const person = this.#people.get(userId) ?? { userId };
    if (!this.#people.has(userId) || displayName !== person.displayName || email !== person.email) {
      this.#people.set(userId, person);
      this.#update(person, { displayName: displayName || person.displayName, email: email || person.email });
    }
    if (userType === 'APP') this.#update(person, { isApp: true });
    if (this.#identity.email && email?.toLowerCase() === this.#identity.email) this.noteMe({ userId });

    const known = this.#conversations.get(conversationId ?? '');
    const userIds = known?.userIds ?? [];
    if (!known || known.displayName || userIds.includes(userId) || userIds.length >= PEOPLE_KEPT) return;
    const isInAnother = (other: KnownConversation): boolean =>
      isDirect(other) && Boolean(other.userIds?.includes(userId));
    if (!this.#hiddenUserId && isDirect(known) && this.conversations.some(isInAnother)) {
      this.#update(this.#contents, { likelyMyUserId: userId });
    }
    this.#update(known, { userIds: [...userIds, userId] });
  }

  /** Whether the user's ID is known only from their sign-in. That it is their ID in Chat too is a guess. */
  get isMeAssumed(): boolean {
    return !this.#contents.myUserId && Boolean(this.me.userId ?? this.me.email);
  }

  get likelyMyUserId(): string | undefined {
    return this.#contents.likelyMyUserId;
  }

  /** Whether the user can be told from the others in a conversation. */
  get knowsMe(): boolean {
    return this.#hiddenUserId !== undefined;
  }

  /** The names and addresses of the others who are known to be in a conversation that has no name. */
  othersIn(conversationId: string): string[] {
    const others =
      this.#conversations.get(conversationId)?.userIds?.filter((userId) => userId !== this.#hiddenUserId) ?? [];
    return others.flatMap((userId) =>
      [this.#people.get(userId)?.displayName ?? [], this.#people.get(userId)?.email ?? []].flat(),
    );
  }

  get #myAliases(): string[] {
    const { userId = '', email = '' } = this.me;
    return [userId, email];
  }

  /** The user, whose own name is left out of a conversation's. */
  get #hiddenUserId(): string | undefined {
    return this.me.userId ?? this.#contents.likelyMyUserId;
  }

  #entry(conversationId: string): KnownConversation {
    const known = this.#conversations.get(conversationId);
    if (known) return known;
    const entry = { conversationId };
    this.#conversations.set(conversationId, entry);
    this.isChanged = true;
    return entry;
  }

  #update<T extends object>(target: T, fields: Partial<T>): void {
    for (const key in fields) this.isChanged ||= target[key] !== fields[key];
    Object.assign(target, fields);
  }
}

function restOfGroup({ isWhole }: KnownConversation, unnamed: number): string {
  if (!isWhole) return ' and others';
  return unnamed > 0 ? ` +${unnamed}` : '';
}
