import { contains } from '../../base/time.ts';
import type { Place } from '../../model/links.ts';
import type { Filters } from '../../model/query/filters.ts';
import { placedTerm, type Query } from '../../model/query/query.ts';
import { type Message, type ShownMessage, timeOf } from '../../model/records.ts';
import { summaryOf, type Thread, type ThreadMessages } from '../../model/threads.ts';
import type { Page } from '../../model/tools.ts';
import type { ChatContext } from '../context.ts';
import { pagesAt } from '../names/places.ts';
import { resolveFilters } from '../search/query.ts';
import { ThreadList, type ThreadOptions } from './list.ts';
import { takesEveryMessage } from './matches.ts';
import { startOf } from './token.ts';

/** The IDs of those that match. Matched here, since the search stops once it has found enough threads. */
async function hitsAmong(chat: ChatContext, query: Query, messages: Message[]): Promise<Set<string>> {
  const { since, until } = query.range;
  const tellsApart = !takesEveryMessage(query) || since !== undefined || until !== undefined;
  if (!tellsApart) return new Set();
  const { messageFilter } = await import('../search/local-filter.ts');
  const inPeriod = messages.filter((message) => contains(query.range, timeOf(message)));
  const hits = await messageFilter(chat, placedTerm(query))(inPeriod);
  return new Set(hits.map(({ messageId }) => messageId));
}

async function* threadsOf(chat: ChatContext, asked: Query, options: ThreadOptions): AsyncGenerator<Page<Thread>> {
  const { directory } = chat;
  const start = startOf(asked, options.pageToken);
  for await (const page of new ThreadList(chat, start, options).pages()) {
    const messages = page.records.flat();
    directory.book.noteMessages(messages);
    const hits = options.full ? await hitsAmong(chat, start.query, messages) : undefined;
    const marked = (message: ShownMessage): ShownMessage =>
      hits?.has(message.messageId) ? { ...message, hit: true } : message;
    const records = page.records.map((thread): Thread => {
      const shown = directory.withKnownNames(thread) as ThreadMessages<ShownMessage>;
      return { ...summaryOf(shown, directory.book), ...(options.full && { messages: shown.map(marked) }) };
    });
    yield { ...page, records };
  }
}

/** Each thread is counted as its first message. */
async function* countedOf(chat: ChatContext, asked: Query, options: ThreadOptions): AsyncGenerator<Page<Thread>> {
  for await (const page of new ThreadList(chat, startOf(asked, options.pageToken), options).pages())
    yield { ...page, records: [], alike: page.records.map(([first]) => [first, 1]) };
}

/** The threads in which a message matches, each read whole. */
export async function* findThreads(
  chat: ChatContext,
  filters: Filters,
  options: ThreadOptions,
): AsyncGenerator<Page<Thread>> {
  const { where, ...query } = await resolveFilters(chat, filters);
  chat.directory.warm();
  const list = options.counting ? countedOf : threadsOf;
  const listAt = (place?: Place): AsyncGenerator<Page<Thread>> => list(chat, { ...query, place }, options);
  yield* where ? pagesAt(chat, where, listAt) : listAt();
}
