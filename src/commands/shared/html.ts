import type { Command } from 'commander';
import { usageError } from '../../base/errors.ts';
import type { GlobalFlags, ListFlags } from './flags.ts';

/** The commands that list messages or threads, and what each one's list is called in its head. */
export const HTML_SUBJECTS: Record<string, string> = {
  messages: 'Messages',
  read: 'Messages',
  threads: 'Threads',
  inbox: 'Unread messages',
  waiting: 'Messages that wait for an answer',
  later: 'Messages that were put off',
  watch: 'New messages',
};

/** Throws unless a command line gives messages or threads to lay out, or makes a backup. */
export function checkFitForHtml(command: Command, { fields }: GlobalFlags): void {
  const isNested = Boolean(command.parent?.parent);
  const name = isNested ? `${command.parent?.name()} ${command.name()}` : command.name();
  const { count, countBy, undo } = command.opts<ListFlags & { undo?: boolean }>();
  const isTagging = name === 'later' && (command.args.length > 0 || undo);
  if (isTagging || (!HTML_SUBJECTS[name] && name !== 'export'))
    throw usageError(
      `HTML shows messages and threads, and this use of \`${name}\` gives neither.`,
      `Choose another --format. HTML is for ${Object.keys(HTML_SUBJECTS).join(', ')} and export.`,
    );
  if (count || countBy)
    throw usageError('HTML shows messages and threads, and not a count.', 'Choose another --format.');
  if (fields)
    throw usageError('HTML shows whole messages, so it takes no --fields.', 'Leave them out, or use --format csv.');
}
