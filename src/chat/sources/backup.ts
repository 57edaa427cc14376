import type { Archive, Search } from '../../archive/archive.ts';
import { type AppError, usageError } from '../../base/errors.ts';
import type { Range } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { placedTerm } from '../../model/query/query.ts';
import { leaf } from '../../model/query/term.ts';
import { type Message, oldestFirst } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { isWholeCount, type ListOptions } from '../../paging/listing.ts';
import { collect } from '../../paging/paginate.ts';
import type { Need, Source } from '../context.ts';
import { readOnlyExport } from '../guard.ts';
import { noteUnmatchedSpaces } from '../search/query.ts';

/** A backup records no members, so a chat in one is named after those who wrote its latest messages. */
const MESSAGES_FOR_A_LABEL = 200;

const REFUSALS: Partial<Record<Need, () => AppError>> = {
  newMessages: () =>
    usageError('Nothing new arrives in an export.', 'Use `messages` or a plain `read`, or leave out --archive.'),
  writing: readOnlyExport,
  exporting: () => usageError('An export cannot be made from an archive.', 'Copy the folder instead.'),
  owner: () =>
    usageError('This export does not record whose it is, so it cannot tell what waits on you.', 'Leave out --archive.'),
};

const everythingIn = (place: Place, range: Range): Search => ({
  term: leaf('in', placeId(place)),
  range,
  order: 'newest',
});

/** A folder that `export` wrote. Unlike the service, it takes a whole query. */
export function backupSource(archive: Archive): Source {
  function find(search: Search, options: ListOptions): AsyncGenerator<Page<Message>> {
    const { counting } = options;
    return counting && isWholeCount(options) ? archive.count(search, counting) : archive.pages(search, options);
  }

  const search: Source['search'] = (chat, query, options) => {
    noteUnmatchedSpaces(chat, query.term, archive.conversations);
    const { sort: order = 'newest', signal } = options;
    return find({ term: placedTerm(query), range: query.range, order, signal }, options);
  };

  return {
    isLive: false,
    require(need) {
      if (need === 'owner' && archive.store.owner.userId) return;
      const refusal = REFUSALS[need]?.();
      if (refusal) throw refusal;
    },
    search,
    everything: search,
    latest: (_chat, place, range, options) => find(everythingIn(place, range), options),
    async *history(_chat, place, range, options) {
      if (!options.pageToken) return yield* archive.history(placeId(place), range, options.byThread);
      // A token comes from a read of the latest messages, and stands for the earlier ones.
      const page = await collect(find(everythingIn(place, range), options));
      yield { ...page, records: oldestFirst(page.records) };
    },
    neighbours: async (_chat, place, count) => ({
      around: (message) => archive.around(message, placeId(place), count),
    }),
    coverage: (term, range) => archive.coverageOf(term, range),
    senders: archive.senders,
    async learnPeople({ directory }, conversationIds) {
      for (const conversationId of conversationIds.filter((id) => directory.members.isUnnamed(id))) {
        directory.book.noteMessages(await archive.first(everythingIn({ conversationId }, {}), MESSAGES_FOR_A_LABEL));
      }
    },
  };
}
