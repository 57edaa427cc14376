import type { Command } from 'commander';
import type { Client } from '../chat/client.ts';
import type { MarkResult } from '../chat/marks.ts';
import { once } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { markError } from './shared/mark-error.ts';
import type { Run } from './shared/run.ts';

const WHERE = 'exact names, e-mail addresses, IDs or links';

async function apply(
  run: Run,
  state: 'read' | 'unread',
  change: (client: Client) => Promise<MarkResult>,
): Promise<void> {
  const client = await run.openClient();
  const result = await change(client);
  const { marked, failed } = result;
  const text = marked.map((id) => `Marked ${state}: ${client.labels.conversation(id).displayName ?? id}`).join('\n');
  await run.output.result({ value: { marked, failed, complete: failed.length === 0 }, text });
  const error = markError(result);
  if (error) throw error;
}

export function addMark(program: Command, run: Run): void {
  const readExample = 'chatmcp mark read "Release Train" ana@example.com';
  const unreadExample = 'chatmcp mark unread Incidents --since yesterday';
  const command = withExamples(
    program.command('mark').description('mark conversations or threads read or unread'),
    readExample,
    unreadExample,
  );
  withExamples(command.command('read'), readExample)
    .description('mark read, up to the latest message')
    .argument('<where...>', WHERE)
    .action((wheres: string[]) => apply(run, 'read', (client) => client.markRead(wheres)));
  withExamples(command.command('unread'), unreadExample)
    .description('mark unread from a message on, or from a time')
    .argument('<where...>', `messages' links; with --since, ${WHERE}`)
    .option('--since <time>', 'unread from this time on', once)
    .action((wheres: string[], flags: { since?: string }) =>
      apply(run, 'unread', (client) => client.markUnread(wheres, flags.since)),
    );
}
