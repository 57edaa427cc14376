// A Chat to test against. The archive answers its reads; the writes and the service's quirks are here.
import { Archive } from '../../src/archive/archive.ts';
import { heldInMemory } from '../../src/archive/holdings.ts';
import { conversationIdOf } from '../../src/base/links.ts';
import { timeOf } from '../../src/base/records.ts';
import { formatBound, formatInstant, fromMs, latest, parseInstant } from '../../src/base/time.ts';
import { ANA, SAM, seeded } from './data.js';

const PAGING = ['pageSize', 'pageToken'];

/** From Google's reference, and not from the client's own list. */
export const FIELDS = {
  search_conversations: ['spaceNameQuery', 'participants', ...PAGING],
  search_messages: ['searchParameters', ...PAGING],
  list_messages: ['conversationId', 'threadId', 'startTime', 'endTime', ...PAGING],
  send_message: ['conversationId', 'messageText', 'threadId'],
  list_memberships: ['conversationId', ...PAGING],
  mark_as_read: ['conversationIds', 'threadIds'],
  mark_as_unread: ['lastReadTime', 'conversationId', 'threadId'],
  get_notification_settings: ['conversationId', 'threadId'],
  update_notification_settings: ['conversationId', 'threadId', 'notificationSetting', 'muteSetting', 'followState'],
};
export const SEARCH_FIELDS =
  'keywords conversationId sender isUnread hasLink mentionsMe hasAttachment startTime endTime conversationIncludesUser spaceDisplayNames conversationTypes'.split(
    ' ',
  );
const PAGE_SIZES = {
  search_conversations: [20, 1000],
  search_messages: [25, 100],
  list_messages: [20, 50],
  list_memberships: [20, 50],
};

const shift = (time, nanos) => time && formatInstant(parseInstant(time) + nanos);
const markKey = (message) => (message.threadedReply ? message.threadId : conversationIdOf(message.messageId));

/**
 * Quirks: `bounds` (inclusive, exclusive), `order` of search (oldest, relevance), `hasAttachment` (reject, ignore),
 * `shortPages`, `noConversationTokens`, and `quietReplies`, which do not move a conversation's last activity.
 */
export class World {
  marks = new Map();
  /** IDs of messages that search has not indexed yet. */
  unindexed = new Set();
  settings = {};
  now = () => Date.now();
  #byConversation = new Map();
  #archives;
  #sent = 0;

  constructor({ conversations = [], messages = [], members = {}, owner = SAM, ...quirks } = {}) {
    Object.assign(this, { conversations, members, owner, quirks });
    this.add(messages);
  }

  get messages() {
    return [...this.#byConversation.values()].flat();
  }

  get unread() {
    return this.messages.filter((message) => this.#isUnread(message));
  }

  add(messages) {
    for (const message of [messages].flat()) {
      const id = conversationIdOf(message.messageId);
      this.#byConversation.get(id)?.push(message) ?? this.#byConversation.set(id, [message]);
    }
    this.changed();
  }

  remove(messageId) {
    const list = this.#byConversation.get(conversationIdOf(messageId));
    list.splice(
      list.findIndex((message) => message.messageId === messageId),
      1,
    );
    this.changed();
  }

  changed() {
    this.#archives = undefined;
  }

  async call(name, args) {
    const unknown = [
      ...Object.keys(args).filter((field) => !FIELDS[name].includes(field)),
      ...Object.keys(args.searchParameters ?? {}).filter(
        (field) =>
          !SEARCH_FIELDS.includes(field) || (field === 'hasAttachment' && this.quirks.hasAttachment === 'reject'),
      ),
    ];
    if (unknown.length > 0)
      throw new Error(`Invalid JSON payload received. Unknown name "${unknown[0]}": Cannot find field.`);
    if (PAGE_SIZES[name]) return this.#read(name, args);
    const result = this.#write(name, args);
    this.changed();
    return result;
  }

  #isUnread(message) {
    return message.sender?.userId !== this.owner.userId && timeOf(message) > (this.marks.get(markKey(message)) ?? -1n);
  }

  #archive(isSearch) {
    if (!this.#archives) {
      const messagesOf = (id) => this.#byConversation.get(id) ?? [];
      const activity = (id) =>
        messagesOf(id).reduce(
          (time, one) => (this.quirks.quietReplies && one.threadedReply ? time : latest(time, timeOf(one))),
          undefined,
        );
      const holdings = {
        owner: this.owner,
        conversations: this.conversations.map((one) => ({
          lastActiveTimestamp: formatBound(activity(one.conversationId)),
          ...one,
        })),
        live: {
          isUnread: (message) => this.#isUnread(message),
          memberships: (id) => this.members[id] ?? [SAM, ANA].map((member) => ({ member, role: 'MEMBER' })),
        },
      };
      const isIndexed = ({ sender, messageId }) => sender?.userType !== 'APP' && !this.unindexed.has(messageId);
      this.#archives = [messagesOf, (id) => messagesOf(id).filter(isIndexed)].map(
        (held) => new Archive({ ...holdings, ...heldInMemory(held) }),
      );
    }
    return this.#archives[Number(isSearch)];
  }

  /** Turns this world's rule for time bounds into the archive's, whose search includes its start. */
  #bounded(fields, isSearch) {
    const { bounds } = this.quirks;
    if (!bounds) return fields;
    const startShift = (bounds === 'inclusive' ? -1n : 0n) + (isSearch ? 1n : 0n);
    return {
      ...fields,
      startTime: shift(fields.startTime, startShift),
      endTime: shift(fields.endTime, bounds === 'inclusive' ? 1n : 0n),
    };
  }

  async #read(name, { pageSize, pageToken, ...args }) {
    const { order, shortPages, noConversationTokens, hasAttachment } = this.quirks;
    const isSearch = name === 'search_messages';
    const query = isSearch
      ? { searchParameters: this.#bounded({ ...args.searchParameters }, true) }
      : this.#bounded(args, false);
    if (hasAttachment === 'ignore') delete query.searchParameters?.hasAttachment;

    // A page token holds only with the same filters.
    const filters = Buffer.from(JSON.stringify(args)).reduce((sum, byte) => (sum * 31 + byte) % 1_000_003, 0);
    const [tokenFilters = filters, offset = 0, turn = 0] = pageToken?.split('-').map(Number) ?? [];
    if (tokenFilters !== filters) throw new Error('Request contains an invalid argument.');
    const [usual, most] = PAGE_SIZES[name];
    let size = Math.min(pageSize || usual, most);
    if (shortPages && name !== 'search_conversations')
      size = Math.round(size * [0, 0.4, 1, 1][Math.floor(seeded(filters + turn)() * 4)]);

    const ask = async (paging) =>
      (await this.#archive(isSearch).call({ name, arguments: { ...query, ...paging } })).data;
    const key = name.split('_')[1];
    let records;
    if (isSearch && (order || query.searchParameters.spaceDisplayNames)) {
      records = this.#ranked(
        (await ask({ pageSize: Number.POSITIVE_INFINITY })).messages ?? [],
        query.searchParameters,
      ).slice(offset);
    } else {
      records = (await ask({ pageSize: size + 1, pageToken: `at-${offset}` }))[key] ?? [];
    }
    const hasToken = records.length > size && !(noConversationTokens && name === 'search_conversations');
    return {
      ...(size > 0 && records.length > 0 && { [key]: records.slice(0, size) }),
      ...(hasToken && { nextPageToken: `${filters}-${offset + size}-${turn + 1}` }),
    };
  }

  #ranked(messages, { spaceDisplayNames: names, conversationId }) {
    const matches = ({ displayName = '' }) =>
      names.some((name) => displayName.toLowerCase().includes(name.toLowerCase()));
    const best =
      names &&
      !conversationId &&
      this.conversations
        .filter(matches)
        .slice(0, 5)
        .map((one) => one.conversationId);
    const found = best ? messages.filter((one) => best.includes(conversationIdOf(one.messageId))) : messages;
    const score = ({ messageId }) =>
      [...messageId].reduce((sum, letter) => (sum * 48_271 + letter.charCodeAt(0) * 7919) % 65_537, 1);
    if (this.quirks.order === 'relevance')
      return found
        .map((one) => [score(one), one])
        .sort(([a], [b]) => a - b)
        .map(([, one]) => one);
    return this.quirks.order === 'oldest' ? found.toReversed() : found;
  }

  #write(name, args) {
    const target = args.threadId ?? args.conversationId;
    if (name === 'send_message') {
      const id = `sent${++this.#sent}`;
      const thread = args.threadId?.split('/').at(-1) ?? id;
      const message = {
        messageId: `${args.conversationId}/messages/${thread}.${id}`,
        threadId: `${args.conversationId}/threads/${thread}`,
        plaintextBody: args.messageText,
        sender: this.owner,
        createTime: formatInstant(fromMs(this.now())),
        ...(args.threadId && { threadedReply: true }),
      };
      this.add(message);
      return { message };
    }
    if (name === 'mark_as_read') {
      const failures = [args.conversationIds ?? [], args.threadIds ?? []].map((ids) => {
        if (ids.length > 10) throw new Error('Request contains an invalid argument.');
        const failed = {};
        for (const [index, id] of ids.entries()) {
          const exists = this.conversations.some((one) => one.conversationId === conversationIdOf(id));
          const held = (this.#byConversation.get(conversationIdOf(id)) ?? []).filter(
            (one) => !id.includes('/threads/') || one.threadId === id,
          );
          if (exists) this.marks.set(id, latest(...held.map(timeOf)));
          else failed[index] = { code: 5, message: 'No such space.' };
        }
        return Object.keys(failed).length > 0 ? failed : undefined;
      });
      return { failedConversationReadStates: failures[0], failedThreadReadStates: failures[1] };
    }
    if (name === 'mark_as_unread') {
      const time = parseInstant(args.lastReadTime);
      if (time < (this.marks.get(target) ?? -1n)) this.marks.set(target, time);
      return {};
    }
    const { conversationId, threadId, ...changes } = args;
    const defaults = threadId
      ? { followState: 'NOT_FOLLOWED' }
      : { notificationSetting: 'ALL', muteSetting: 'UNMUTED' };
    this.settings[target] = { ...defaults, ...this.settings[target], ...changes };
    return this.settings[target];
  }
}
