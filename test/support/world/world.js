// A Chat to test against, with the blind spots of the real one. It shares no code with the product.
import { createHash } from 'node:crypto';
import { ANA, SAM } from '../data.js';
import { formatted } from './bodies.js';
import { conversationMatches, conversationsSearched, messageMatches } from './filters.js';
import { FIELDS, PAGE_SIZES, SEARCH_FIELDS } from './schema.js';
import { nanos, nanosOfMs, timestamp } from './time.js';

const INVALID = 'Request contains an invalid argument.';
const DAY = nanosOfMs(86_400_000);
const PRECISIONS = { microseconds: 1_000n, milliseconds: 1_000_000n };

const spaceOf = (id) => id.split('/').slice(0, 2).join('/');
const hash = (text) => Buffer.from(text).reduce((sum, byte) => (sum * 48_271 + byte * 7919) % 1_000_003, 1);
const newestFirst = (entries) => entries.sort((a, b) => (a.time < b.time ? 1 : a.time > b.time ? -1 : 0));

const delayOf = (delayMs, message) => nanosOfMs(typeof delayMs === 'function' ? delayMs(message) : delayMs);

/** Swaps about one pair of neighbours in ten, and always the same ones. */
function swapNeighbours(entries) {
  for (let at = 1; at < entries.length; at++) {
    if (hash(entries[at].message.messageId) % 10 > 0) continue;
    [entries[at - 1], entries[at]] = [entries[at], entries[at - 1]];
    at++;
  }
}

/** How many of the entries, which are newest first, are later than `time`. */
function countAfter(entries, time) {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (entries[middle].time > time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A message exists from its createTime on, by `now()`. Search leaves out apps and the `muted` conversations, and finds a
 * message `indexDelayMs` after it was sent. Each other reading of what is known of the service is a quirk:
 *
 * - `bounds`: which ends of a period are included: inclusive (both), exclusive (neither), start or end. By default only
 *   search includes its start.
 * - `precision` of a time in a request: microseconds (the default) or milliseconds. It is cut, unless `roundsTimes`.
 * - `storeDelayMs`: how long after its time a message can be listed, as a number or a function of the message. With
 *   `earlyActivity`, its conversation's last activity does not wait for that.
 * - `order` of search: oldest, relevance, or swapped (newest first, but for some neighbours).
 * - `slip(tool, args)` may answer "empty", for a reply of `{}`, or "tokenless", for a full page that has lost its token.
 * - `formatsBodies`: text comes escaped and wrapped, and not as it was sent.
 * - `searchOmitsDirect`, `searchSeesAll`.
 * - `quietReplies` and `quietApps` do not move a conversation's last activity.
 * - `anyKeyword` is enough for a match. `wholeNames`: a space is searched only by its whole name. `omitsEveryone` from
 *   the search for mentions.
 * - `hasAttachment`: reject or ignore. `noGroups`: includeGroups is not implemented.
 * - `shortPages`, `noConversationTokens`.
 */
export class World {
  /** The time in nanoseconds up to which each conversation and thread is read. */
  marks = new Map();
  /** IDs of messages that search has not indexed yet, whatever their age. */
  unindexed = new Set();
  settings = {};
  #entries = new Map();
  #sorted = new Map();
  #sent = 0;

  constructor({
    conversations = [],
    messages = [],
    members = {},
    groups = {},
    muted = [],
    owner = SAM,
    now = Date.now,
    ...quirks
  } = {}) {
    Object.assign(this, { conversations, members, groups, owner, now, quirks });
    for (const id of muted) this.settings[id] = { muteSetting: 'MUTED' };
    this.add(messages);
  }

  get messages() {
    return [...this.#entries.values()].flat().map(({ message }) => message);
  }

  get unread() {
    return this.messages.filter((message) => this.isUnread(message));
  }

  add(messages) {
    for (const message of [messages].flat()) {
      const id = spaceOf(message.messageId);
      if (!this.#entries.has(id)) this.#entries.set(id, []);
      this.#entries.get(id).push({ message, time: nanos(message.createTime) });
    }
    this.changed();
  }

  remove(messageId) {
    const id = spaceOf(messageId);
    this.#entries.set(
      id,
      this.#entries.get(id).filter(({ message }) => message.messageId !== messageId),
    );
    this.changed();
  }

  changed() {
    this.#sorted.clear();
  }

  /** As the user does by reading in Chat itself: the conversations and their threads, up to this time. */
  readUpTo(time, ...conversationIds) {
    for (const message of this.messages) {
      if (conversationIds.length === 0 || conversationIds.includes(spaceOf(message.messageId))) {
        this.marks.set(this.#markOf(message), nanos(time));
      }
    }
    this.changed();
  }

  /** A thread's replies have a read mark of their own. */
  isUnread(message) {
    return (
      message.sender?.userId !== this.owner.userId &&
      nanos(message.createTime) > (this.marks.get(this.#markOf(message)) ?? -1n)
    );
  }

  membersOf(conversationId) {
    return this.members[conversationId] ?? [SAM, ANA].map((member) => ({ member, role: 'MEMBER' }));
  }

  async call(name, args) {
    const isRejected = (field) => field === 'hasAttachment' && this.quirks.hasAttachment === 'reject';
    const unknown =
      Object.keys(args).find((field) => !FIELDS[name].includes(field)) ??
      Object.keys(args.searchParameters ?? {}).find((field) => !SEARCH_FIELDS.includes(field) || isRejected(field));
    if (unknown) throw new Error(`Invalid JSON payload received. Unknown name "${unknown}": Cannot find field.`);
    const { conversationId } = args.searchParameters ?? args;
    if (conversationId && !this.#exists(conversationId)) throw new Error('Requested entity was not found.');
    const result = this[name](args);
    if (!PAGE_SIZES[name]) this.changed();
    return result;
  }

  search_conversations(args) {
    const found = this.conversations
      .filter((one) => conversationMatches(this, one, args))
      .map((one) => {
        const entries = this.#moving(one.conversationId);
        let at = countAfter(entries, this.#nowNanos);
        while (at < entries.length && !this.quirks.earlyActivity && !this.#isStored(entries[at])) at++;
        return { lastActiveTimestamp: entries[at]?.message.createTime, ...one };
      });
    const page = this.#page('search_conversations', args, found);
    return this.quirks.noConversationTokens ? { conversations: page.conversations } : page;
  }

  search_messages(args) {
    const { startTime, endTime, ...parameters } = args.searchParameters;
    const { order, searchSeesAll, searchOmitsDirect, indexDelayMs = 20_000 } = this.quirks;
    const isSeen = ({ conversationId, conversationType }) =>
      this.settings[conversationId]?.muteSetting !== 'MUTED' &&
      !(searchOmitsDirect && conversationType === 'DIRECT_MESSAGE');
    const entries = this.#cached(['search', parameters], () =>
      conversationsSearched(this, parameters)
        .filter((conversation) => searchSeesAll || isSeen(conversation))
        .flatMap(({ conversationId }) => this.#entries.get(conversationId) ?? [])
        .filter(({ message }) => searchSeesAll || message.sender?.userType !== 'APP')
        .filter(({ message }) => messageMatches(this, message, parameters)),
    );

    const now = this.#nowNanos;
    let found = this.#between(entries, startTime, endTime, true);
    if (this.unindexed.size > 0 || found[0]?.time > now - DAY) {
      found = found.filter(
        ({ message, time }) => !this.unindexed.has(message.messageId) && time + delayOf(indexDelayMs, message) <= now,
      );
    }
    if (order === 'oldest') found.reverse();
    if (order === 'swapped') swapNeighbours(found);
    if (order === 'relevance') {
      for (const entry of found) entry.score ??= hash(entry.message.messageId);
      found.sort((a, b) => a.score - b.score);
    }
    return this.#page('search_messages', args, found, ({ message }) => this.#asListed(message));
  }

  list_messages(args) {
    const found = this.#between(this.#history(args.conversationId, args.threadId), args.startTime, args.endTime, false);
    return this.#page('list_messages', args, found, ({ message }) => this.#asListed(message));
  }

  list_memberships(args) {
    if (args.includeGroups && this.quirks.noGroups) throw new Error('UNIMPLEMENTED: Operation is not implemented.');
    const page = this.#page('list_memberships', args, this.membersOf(args.conversationId));
    return {
      ...page,
      ...(args.includeGroups && !page.nextPageToken && { groupMemberships: this.groups[args.conversationId] }),
    };
  }

  send_message({ conversationId, threadId, messageText }) {
    const id = `sent${++this.#sent}`;
    const thread = threadId?.split('/').at(-1) ?? id;
    const message = {
      messageId: `${conversationId}/messages/${thread}.${id}`,
      threadId: `${conversationId}/threads/${thread}`,
      plaintextBody: messageText,
      sender: this.owner,
      createTime: timestamp(this.now()),
      ...(threadId && { threadedReply: true }),
    };
    this.add(message);
    return { message: this.#asListed(message) };
  }

  mark_as_read({ conversationIds = [], threadIds = [] }) {
    if (conversationIds.length > 10 || threadIds.length > 10) throw new Error(INVALID);
    const [failedConversationReadStates, failedThreadReadStates] = [conversationIds, threadIds].map((ids) => {
      const failed = {};
      for (const [index, id] of ids.entries()) {
        const [latest] = this.#between(this.#history(spaceOf(id), id === spaceOf(id) ? undefined : id));
        if (!this.#exists(spaceOf(id))) failed[index] = { code: 5, message: 'No such space.' };
        else if (latest) this.marks.set(id, latest.time);
      }
      return Object.keys(failed).length > 0 ? failed : undefined;
    });
    return { failedConversationReadStates, failedThreadReadStates };
  }

  mark_as_unread({ conversationId, threadId, lastReadTime }) {
    const id = threadId ?? conversationId;
    const time = this.#timeIn(lastReadTime);
    if (time < (this.marks.get(id) ?? -1n)) this.marks.set(id, time);
    return {};
  }

  get_notification_settings({ conversationId, threadId }) {
    const defaults = threadId
      ? { followState: 'NOT_FOLLOWED' }
      : { notificationSetting: 'ALL', muteSetting: 'UNMUTED' };
    return { ...defaults, ...this.settings[threadId ?? conversationId] };
  }

  update_notification_settings({ conversationId, threadId, ...changes }) {
    const id = threadId ?? conversationId;
    this.settings[id] = { ...this.settings[id], ...changes };
    return this.get_notification_settings({ conversationId, threadId });
  }

  get #nowNanos() {
    return nanosOfMs(this.now()) + 999_999n;
  }

  #exists(conversationId) {
    return this.conversations.some((one) => one.conversationId === conversationId);
  }

  #markOf(message) {
    return message.threadedReply ? message.threadId : spaceOf(message.messageId);
  }

  #cached(query, find) {
    const key = JSON.stringify(query);
    if (!this.#sorted.has(key)) this.#sorted.set(key, newestFirst(find()));
    return this.#sorted.get(key);
  }

  #history(conversationId, threadId) {
    return this.#cached([conversationId, threadId], () =>
      (this.#entries.get(conversationId) ?? []).filter(({ message }) => !threadId || message.threadId === threadId),
    );
  }

  /** The entries that count as activity. */
  #moving(conversationId) {
    const { quietReplies, quietApps } = this.quirks;
    const isQuiet = ({ threadedReply, sender }) =>
      (quietReplies && threadedReply) || (quietApps && sender?.userType === 'APP');
    return this.#cached(['moving', conversationId, quietReplies, quietApps], () =>
      this.#history(conversationId).filter(({ message }) => !isQuiet(message)),
    );
  }

  #asListed(message) {
    if (!this.quirks.formatsBodies || !message.plaintextBody) return message;
    return { ...message, plaintextBody: formatted(message.plaintextBody) };
  }

  #isStored({ message, time }) {
    return time + delayOf(this.quirks.storeDelayMs ?? 0, message) <= this.#nowNanos;
  }

  /** A time in a request, as it is understood. */
  #timeIn(text) {
    const unit = PRECISIONS[this.quirks.precision ?? 'microseconds'];
    return ((nanos(text) + (this.quirks.roundsTimes ? unit / 2n : 0n)) / unit) * unit;
  }

  #between(entries, startTime, endTime, isSearch) {
    const { bounds = isSearch ? 'start' : 'exclusive', storeDelayMs } = this.quirks;
    const includes = (which) => bounds === which || bounds === 'inclusive';
    const after = startTime && this.#timeIn(startTime) - (includes('start') ? 1n : 0n);
    const upTo = endTime && this.#timeIn(endTime) - (includes('end') ? 0n : 1n);
    const from = countAfter(entries, upTo !== undefined && upTo < this.#nowNanos ? upTo : this.#nowNanos);
    const found = entries.slice(from, startTime && countAfter(entries, after));
    return storeDelayMs ? found.filter((entry) => this.#isStored(entry)) : found;
  }

  #page(name, args, found, recordOf = (record) => record) {
    const { pageSize, pageToken, ...filters } = args;
    // A page token holds only with the same filters.
    const query = hash(JSON.stringify(filters));
    const [tokenQuery = query, offset = 0, turn = 0] = pageToken?.split('-').map(Number) ?? [];
    if (tokenQuery !== query) throw new Error(INVALID);
    const [usual, most] = PAGE_SIZES[name];
    const full = Math.min(pageSize || usual, most);
    let size = full;
    if (this.quirks.shortPages && name !== 'search_conversations') {
      size = Math.round(size * [0, 0.4, 1, 1][createHash('sha256').update(`${query} ${turn}`).digest()[0] % 4]);
    }
    const records = found.slice(offset, offset + size).map(recordOf);
    const slip = this.quirks.slip?.(name, args);
    if (slip === 'empty') return {};
    // A short page with no token is a true reply about a shorter list, which no client could tell.
    const hasToken = found.length > offset + size && !(slip === 'tokenless' && records.length === full);
    return {
      ...(records.length > 0 && { [name.split('_')[1]]: records }),
      ...(hasToken && { nextPageToken: `${query}-${offset + size}-${turn + 1}` }),
    };
  }
}
