import type { Command } from 'commander';
import { usageError } from '../base/errors.ts';
import { count } from '../base/text.ts';
import type { Client } from '../chat/client.ts';
import type { Inbox } from '../chat/inbox.ts';
import { unknownFields } from '../output/fields.ts';
import { addListFlags, type ListFlags } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { listOptions } from './shared/list-options.ts';
import { markError } from './shared/mark-error.ts';
import type { ListView } from './shared/output.ts';
import type { Run } from './shared/run.ts';

interface Flags extends ListFlags {
  markRead?: boolean;
}

async function markShown(run: Run, client: Client, loaded: Inbox): Promise<void> {
  const { entries, shownWhole } = loaded;
  const cleared = await client.markShown(loaded);
  const marked = shownWhole.filter(([first]) =>
    cleared.marked.some((id) => first?.messageId.startsWith(`${id}/messages/`)),
  );
  const left = entries.length - shownWhole.length;
  run.diagnostics.say(
    `Marked ${count(marked.length, 'conversation')} read.${left > 0 ? ` Left ${left} unread, as not shown whole.` : ''}`,
  );
  if (cleared.reopened.length > 0)
    run.diagnostics.say(`What arrived meanwhile stays unread in: ${cleared.reopened.join(', ')}`);
  const error = markError(cleared);
  if (error) throw error;
}

async function inbox(run: Run, flags: Flags): Promise<void> {
  const client = await run.openClient();
  const loaded = await client.inbox({ ...listOptions(run, flags), toMark: flags.markRead });
  const { records } = loaded.shown;
  const mistyped = flags.markRead && records.length > 0 ? unknownFields(run.flags.fields ?? [], records) : [];
  if (mistyped.length > 0)
    throw usageError(`Messages have no ${mistyped.join(', ')}, so nothing was marked.`, 'Correct --fields.');

  function* pages(): Generator<Inbox['shown']> {
    yield loaded.shown;
    if (loaded.failure) throw loaded.failure;
  }
  // Someone can leave a pager without having seen it all.
  const view: ListView = {
    key: 'messages',
    labels: client.labels,
    transcript: 'inbox',
    inbox: loaded.entries,
    neverPage: flags.markRead,
  };
  const printed = await run.output.writeList(view, pages());
  if (flags.markRead && loaded.entries.length > 0 && printed.failure === loaded.failure)
    await markShown(run, client, loaded);
  run.output.reportList(view, printed, flags);
}

export function addInbox(program: Command, run: Run): void {
  const command = program
    .command('inbox')
    .description('show what is unread: mentions, then direct messages, then spaces')
    .option('--mark-read', 'then mark read each conversation that was shown whole')
    .action((flags: Flags) => inbox(run, flags));
  withExamples(
    addListFlags(command),
    'chatmcp inbox',
    'chatmcp inbox --all --mark-read',
    "chatmcp inbox | jq '.conversations'",
  );
}
