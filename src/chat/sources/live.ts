import { type AppError, usageError } from '../../base/errors.ts';
import type { User } from '../../model/records.ts';
import { paginate } from '../../paging/paginate.ts';
import { historyListing } from '../../service/history.ts';
import type { Need, Source } from '../context.ts';
import { findLabels } from '../names/people.ts';
import { searchLive } from '../search/live-search.ts';

const REFUSALS: Partial<Record<Need, () => AppError>> = {
  removed: () => usageError('Only an export keeps removed messages.', 'Add --archive FOLDER.'),
  edited: () => usageError('Only an export can tell that a message was edited.', 'Add --archive FOLDER.'),
  relevance: () =>
    usageError('Only an export can be sorted by relevance.', 'Add --archive FOLDER, or sort by newest or oldest.'),
};

/** Chat itself, through the tools. The demo is one too, blind spots and all, and knows its `senders` from the start. */
export function liveSource(senders: () => User[] = () => []): Source {
  return {
    isLive: true,
    require(need) {
      const refusal = REFUSALS[need]?.();
      if (refusal) throw refusal;
    },
    search: searchLive,
    async *everything(...question) {
      yield* (await import('./live-everything.ts')).everythingLive(...question);
    },
    latest: (chat, place, range, options) => paginate(chat, historyListing(chat, place, range), options),
    async *history(...question) {
      yield* (await import('./live-history.ts')).liveHistory(...question);
    },
    async neighbours(chat, place, count) {
      return new (await import('../search/neighbours.ts')).LiveNeighbours(chat, place, count);
    },
    coverage: () => ({}),
    senders,
    learnPeople(chat, conversationIds) {
      const chats = conversationIds.map((conversationId) => ({ conversationId }));
      return findLabels(chat, chats);
    },
  };
}
