import { type Command, Option } from 'commander';
import { usageError } from '../base/errors.ts';
import type { Tag } from '../chat/marks/tags.ts';
import { conversationIdOf } from '../model/links.ts';
import { type Labels, placeName } from '../model/records.ts';
import { fullTime } from '../output/render/dates.ts';
import { addListFlags, type ListFlags, once } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { listOptions, showList } from './shared/lists.ts';
import type { Run } from './shared/run.ts';
import { refuseStraySafetyFlags } from './shared/safety-flags.ts';

const LIST_FLAGS: (keyof ListFlags)[] = ['limit', 'all', 'count', 'countBy', 'pageToken'];

interface Flags extends ListFlags {
  until?: string;
  undo?: boolean;
}

function lineFor({ kind, id, until }: Tag, isUndo: boolean, labels: Labels): string {
  const name = placeName(conversationIdOf(id), labels);
  const place = id === conversationIdOf(id) ? name : `a thread in ${name}`;
  if (kind === 'done') return `${isUndo ? 'No longer done' : 'Done'}: ${place}`;
  if (isUndo) return `No longer put off: ${place}`;
  return `Put off${until ? ` until ${fullTime(new Date(until))}` : ''}: ${place}`;
}

async function tagPlaces(run: Run, kind: Tag['kind'], wheres: string[], { until, undo = false }: Flags): Promise<void> {
  if (wheres.length === 0 && !undo)
    throw usageError(`What is ${kind === 'done' ? 'done' : 'to be put off'}?`, 'Give a handle, a link or a name.');
  const client = await run.openClient();
  const tags = await client.tag({ kind, wheres, until, undo, labels: run.output.showsLabels });
  const value = { [undo ? 'undone' : kind]: tags.map(({ id }) => id), until: undo ? undefined : tags[0]?.until };
  await run.output.result({ value, text: tags.map((tag) => lineFor(tag, undo, client.labels)).join('\n') });
  if (run.flags.dryRun) run.diagnostics.say('Dry run: nothing was changed.');
}

async function listLater(run: Run, flags: Flags): Promise<void> {
  const client = await run.openClient();
  const pages = client.later(listOptions(run, flags));
  await showList(run, client, { key: 'messages', transcript: 'waiting', nothing: 'Nothing is put off.' }, pages, flags);
}

function later(run: Run, wheres: string[], flags: Flags): Promise<void> {
  if (wheres.length === 0 && !flags.undo && !flags.until) return listLater(run, flags);
  if (LIST_FLAGS.some((name) => name in flags))
    throw usageError('The flags of a list go with `later` by itself, so nothing was changed.', 'Leave them out.');
  return tagPlaces(run, 'later', wheres, flags);
}

export function addDone(program: Command, run: Run): void {
  const command = program
    .command('done')
    .summary('take threads or conversations off the waiting list')
    .description(
      'Take threads or conversations off the waiting and later lists, until someone writes there again. This is kept on this machine, and marks nothing read.',
    )
    .argument('[where...]', 'the threads or conversations; a message stands for its thread')
    .option('--undo', 'put these back, or else the ones that were done last')
    .action((wheres: string[], flags: Flags) => tagPlaces(run, 'done', wheres, flags));
  withExamples(refuseStraySafetyFlags(command), 'chatmcp done ana@example.com Incidents', 'chatmcp done --undo');
}

export function addLater(program: Command, run: Run): void {
  const command = program
    .command('later')
    .summary('put threads or conversations off, or list those that are')
    .description(
      'Take threads or conversations out of the inbox and the waiting list. With --until, they come back to the waiting list at that time. New messages there still show. With no argument, list what is put off.',
    )
    .argument('[where...]', 'the threads or conversations; a message stands for its thread')
    .option('--until <when>', 'when they come back: after 2h, at the next 14:00 or monday, or at a date', once)
    .addOption(new Option('--undo', 'put these back, or else the ones that were put off last').conflicts('until'))
    .action((wheres: string[], flags: Flags) => later(run, wheres, flags));
  withExamples(
    addListFlags(refuseStraySafetyFlags(command)),
    'chatmcp later ben@example.com --until 14:00',
    'chatmcp later',
  );
}
