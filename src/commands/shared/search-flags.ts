import type { Command } from 'commander';
import type { Filters } from '../../chat/search/filters.ts';
import { addTimeFlags, once, repeated, typeOption } from './flags.ts';

export interface SearchFlags extends Omit<Filters, 'keywords' | 'notIn' | 'spaces' | 'notFrom' | 'types'> {
  keyword?: string[];
  notIn?: string[];
  space?: string[];
  notFrom?: string[];
  type?: string[];
}

/** The filters of `messages` and `watch`. */
export function addSearchFlags(command: Command): Command {
  command
    .argument('[keyword...]', 'words that must all appear', repeated)
    .option('-k, --keyword <text>', 'a word that must appear; repeatable', repeated)
    .option('--in, --conversation <where>', 'in this conversation or thread: a name, address, ID or link', once)
    .option('--not-in <where>', 'not in this conversation or thread; repeatable', repeated)
    .option('--space <name>', 'in spaces with this in their name; repeatable', repeated)
    .option('--from, --sender <person>', 'sent by this address, name, "me" or "apps"', once)
    .option('--not-from <person>', 'not sent by this person, or by "apps"; repeatable', repeated)
    .option('--with <person>', 'in direct messages and group chats with this person', once)
    .option('--unread', 'not read yet')
    .option('--mentions-me', 'that mention you')
    .option('--has-link', 'with a link')
    .option('--has-attachment', 'with an attachment')
    .addOption(typeOption());
  return addTimeFlags(command);
}

export function filtersOf(words: string[], flags: SearchFlags): Filters {
  const { keyword = [], notIn = [], space: spaces = [], notFrom = [], type: types = [] } = flags;
  return { ...flags, keywords: [...words, ...keyword], notIn, spaces, notFrom, types };
}
