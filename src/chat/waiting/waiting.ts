import { toAppError } from '../../base/errors.ts';
import { compareInstants } from '../../base/time.ts';
import { conversationOf } from '../../model/links.ts';
import { allOf } from '../../model/query/term.ts';
import { type Message, REASONS, type ShownMessage, timeOf, uniqueMessages } from '../../model/records.ts';
import { parseTime } from '../../model/time-input.ts';
import { bothOmits, type Page } from '../../model/tools.ts';
import type { ListOptions } from '../../paging/listing.ts';
import { collect, listingOf, paginate } from '../../paging/paginate.ts';
import { FactStore } from '../../store/facts.ts';
import type { ChatContext } from '../context.ts';
import { covers, messageOf, type Tag, Tags } from '../marks/tags.ts';
import { resolveAll } from '../names/places.ts';
import { Recent } from '../recent/recent.ts';
import { inboxSettings } from '../recent/settings.ts';
import { isWithin } from '../unread/searches.ts';
import { type Exchange, exchangeIdOf } from './exchanges.ts';
import { surveyExchanges } from './last-words.ts';

const MOST_UNANSWERED = 5;

export interface WaitingOptions extends ListOptions {
  since?: string;
  wheres?: string[];
  types?: string[];
}

/** One record, before its text is known. */
export interface Waiting extends Pick<Exchange, 'message' | 'theirs'>, Pick<ShownMessage, 'reason' | 'until'> {}

/** Those that have a reason and were not dealt with, and those that were put off until now. */
function waitingAmong(chat: ChatContext, exchanges: Exchange[]): Waiting[] {
  const tags = new Tags(chat);
  const open = new Map(
    exchanges.flatMap((one) => (one.reason && !tags.isDealtWith(one.latest) ? [[one.id, one]] : [])),
  );
  const theirs = new Map(exchanges.map((exchange) => [exchange.id, exchange.theirs]));
  const due = tags.later.flatMap((tag) => {
    const id = exchangeIdOf(messageOf(tag), chat.directory.book);
    const latest = open.get(id)?.latest;
    const hasNews = latest !== undefined && !covers(tag, latest);
    if (!tags.isDue(tag) || hasNews) return [];
    open.delete(id);
    return putOff(tag, theirs.get(id));
  });
  return [...open.values(), ...due];
}

export function putOff(tag: Tag, theirs: Message[] = []): Waiting {
  return { message: messageOf(tag), theirs, reason: 'later', until: tag.until };
}

/** By reason, with pinned conversations first, and then the latest first. */
function inOrder(records: Waiting[], pinned: ReadonlySet<string>): Waiting[] {
  const rank = ({ reason = 'later', message }: Waiting): number =>
    2 * REASONS.indexOf(reason) + Number(!pinned.has(conversationOf(message)));
  return records.sort((a, b) => rank(a) - rank(b) || compareInstants(timeOf(b.message), timeOf(a.message)));
}

const shownOf = ({ message, theirs }: Waiting): Message[] => [message, ...theirs.slice(-MOST_UNANSWERED)];

/** One page of them, as records. `gone` are the messages that turned out to be deleted. */
export async function pageOfWaiting(
  chat: ChatContext,
  recent: Recent,
  all: Waiting[],
  { query, ...options }: ListOptions & { query: unknown },
): Promise<Page<Message> & { gone: Message[] }> {
  const listing = listingOf(all, ({ message }) => message.messageId, query);
  const { records, next } = await collect(paginate(chat, listing, { ...options, pageSize: undefined }));
  const gone = await recent.fetchText(uniqueMessages(records.flatMap(shownOf)));
  const withText = (messages: Message[]): Message[] => messages.flatMap((message) => recent.wholeOf(message) ?? []);
  await chat.directory.addNames(withText(records.flatMap(shownOf)));

  function recordOf({ message, theirs, reason, until }: Waiting): Message & Partial<ShownMessage> {
    const unanswered = chat.directory.withKnownNames(withText(theirs.slice(-MOST_UNANSWERED)));
    // A reminder outlasts its message.
    return { ...(recent.wholeOf(message) ?? message), reason, until, unanswered, unansweredCount: theirs.length };
  }
  return { records: records.map(recordOf), next, gone };
}

async function waitingPage(chat: ChatContext, store: FactStore, options: WaitingOptions): Promise<Page<Message>> {
  const { since: typed, wheres = [], types = [] } = options;
  const since = typed === undefined ? undefined : await parseTime(typed, 'since', chat.clock.now());
  chat.source.require('owner');
  const [places, settings] = await Promise.all([resolveAll(chat, wheres, 'read'), inboxSettings(chat)]);
  const recent = new Recent(chat, store, since);
  const { exchangesWithout, omits, whyIncomplete } = await surveyExchanges(chat, store, recent, { places, settings });

  function isWanted({ message }: Waiting): boolean {
    const { conversationType } = chat.directory.book.conversation(conversationOf(message));
    return isWithin(places, message) && (types.length === 0 || types.includes(String(conversationType)));
  }

  const gone = new Set<string>();
  for (;;) {
    const all = waitingAmong(chat, exchangesWithout(gone)).filter(isWanted);
    const query = ['waiting', typed, ...wheres, ...types];
    const page = await pageOfWaiting(chat, recent, inOrder(all, settings.pinned), { ...options, query });
    const newlyGone = page.gone.filter(({ messageId }) => !gone.has(messageId));
    for (const { messageId } of newlyGone) gone.add(messageId);
    if (newlyGone.length > 0) continue;

    if (!chat.directory.book.knowsMe && all.some(({ reason }) => reason === 'direct' || reason === 'group'))
      chat.notify('CHATMCP_TOKEN does not say who you are, and no message does yet, so some of these may be your own.');
    const coverage = chat.source.coverage(allOf([]), { since: recent.since });
    return {
      records: page.records,
      next: page.next,
      omits: bothOmits(coverage.omits, omits),
      asOf: coverage.asOf,
      whyIncomplete: coverage.whyIncomplete ?? (recent.failure ? toAppError(recent.failure) : whyIncomplete),
    };
  }
}

/** What waits on the user: one message for each thread, direct message or group chat, with the reason. */
export async function* waiting(chat: ChatContext, options: WaitingOptions): AsyncGenerator<Page<Message>> {
  yield await FactStore.during(chat, (store) => waitingPage(chat, store, options));
}
