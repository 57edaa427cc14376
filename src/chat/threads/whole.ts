import type { Instant, Range } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { type Message, oldestFirst, timeOf, uniqueMessages } from '../../model/records.ts';
import {
  followsOn,
  groupThreads,
  isThreadedByTime,
  lastOf,
  THREAD_GAP,
  type ThreadMessages,
} from '../../model/threads.ts';
import type { Coverage, Page, Pages } from '../../model/tools.ts';
import { EVERYTHING, PAGE_BY_PAGE } from '../../paging/listing.ts';
import { collect } from '../../paging/paginate.ts';
import type { ChatContext } from '../context.ts';

export interface WholeThread extends Coverage {
  messages: ThreadMessages;
}

/** What was read, newest first, with what was known before: search may find a message before it can be listed. */
function together(read: Message[], known: ThreadMessages): ThreadMessages {
  const readIds = new Set(read.map(({ messageId }) => messageId));
  const others = known.filter(({ messageId }) => !readIds.has(messageId));
  return oldestFirst(uniqueMessages([...read, ...others.reverse()])) as ThreadMessages;
}

/** A history, as far back as the silence before the thread that `known` is part of. */
async function* backToSilence(history: Pages<Message>, known: Message): AsyncGenerator<Page<Message>> {
  let earliest = known;
  for await (const page of history) {
    yield page;
    for (const message of page.records) {
      if (!followsOn(message, earliest)) return;
      if (timeOf(message) < timeOf(earliest)) earliest = message;
    }
  }
}

/** A history pages only backwards, so the thread's end is looked for in periods that double. */
async function readByTime(chat: ChatContext, known: ThreadMessages): Promise<WholeThread> {
  const [{ messageId }] = known;
  const place = { conversationId: conversationIdOf(messageId) };
  let thread: WholeThread = { messages: known };
  let since: Instant | undefined;
  for (let reach = 2n * THREAD_GAP; ; reach *= 2n) {
    const until = timeOf(lastOf(thread.messages)) + reach;
    const period: Range = { since, until };
    const page = await collect(backToSilence(chat.source.latest(chat, place, period, PAGE_BY_PAGE), known[0]));
    const threads = groupThreads(together(page.records, thread.messages), chat.directory.book);
    thread = {
      messages: threads.find((one) => one.some((message) => message.messageId === messageId)) ?? known,
      omits: since === undefined ? page.omits : thread.omits,
      whyIncomplete: thread.whyIncomplete ?? page.whyIncomplete,
    };
    if (timeOf(lastOf(thread.messages)) + THREAD_GAP <= until) return thread;
    since = until;
  }
}

/** Reads all of the thread that these messages are part of. Its conversation's type has to be known. */
export async function readThread(chat: ChatContext, known: ThreadMessages): Promise<WholeThread> {
  const [{ messageId, threadId }] = known;
  const conversationId = conversationIdOf(messageId);
  if (isThreadedByTime(conversationId, chat.directory.book)) return readByTime(chat, known);
  if (!threadId) return { messages: known };
  const pages = chat.source.latest(chat, { conversationId, threadId }, {}, EVERYTHING);
  const { records, omits, whyIncomplete } = await collect(pages);
  return { messages: together(records, known), omits, whyIncomplete };
}
