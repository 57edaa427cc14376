import { type Countable, type Group, type Grouping, type LabelledGroup, Tally } from '../model/counts.ts';
import { placeName } from '../model/records.ts';
import { bothOmits, type Page, type Pages } from '../model/tools.ts';
import type { ChatContext } from './context.ts';

export interface Counted extends Pick<Page<never>, 'next' | 'omits' | 'asOf' | 'whyIncomplete'> {
  count: number;
  groups: LabelledGroup[];
  /** What ended the list early. */
  failure?: unknown;
}

async function labelled(chat: ChatContext, groups: Group[], by: Grouping): Promise<Counted['groups']> {
  const { directory } = chat;
  const { book } = directory;
  if (by === 'conversation') {
    const ids = groups.map(({ key }) => key);
    await directory.learnOf(ids, 'bestEffort');
    await chat.source.learnPeople(chat, ids);
  }
  return groups.map((group) => {
    const { key, sender } = group;
    const name =
      by === 'conversation' ? placeName(key, book) : sender?.displayName || book.person(sender?.userId ?? '');
    return { ...group, label: name || key };
  });
}

/** Counts a list as it arrives. A failure before anything has is thrown, so that it cannot be taken for a zero. */
export async function countPages(
  chat: ChatContext,
  pages: Pages<Countable>,
  { by, labels }: { by?: Grouping; labels?: boolean },
): Promise<Counted> {
  const tally = new Tally(by);
  const end: Omit<Counted, 'count' | 'groups'> = {};
  try {
    for await (const { records, alike = [], next, omits, asOf, whyIncomplete } of pages) {
      for (const record of records) tally.add(record);
      for (const [record, amount] of alike) tally.add(record, amount);
      Object.assign(end, {
        next,
        asOf,
        omits: bothOmits(end.omits, omits),
        whyIncomplete: end.whyIncomplete ?? whyIncomplete,
      });
    }
  } catch (failure) {
    if (tally.total === 0) throw failure;
    end.failure = failure;
  }
  for (const { sender } of tally.groups) if (sender) chat.directory.book.notePerson(sender);
  const groups = by && labels ? await labelled(chat, tally.groups, by) : tally.groups;
  return { ...end, count: tally.total, groups };
}
