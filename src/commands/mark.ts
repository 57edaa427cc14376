import type { Command } from 'commander';
import type { Place } from '../base/links.ts';
import { usageProblem } from '../base/problem.ts';
import { parseTime } from '../base/time-input.ts';
import type { ToolCall } from '../base/tools.ts';
import type { Chat } from '../chat/chat.ts';
import { locate, mark, markProblem, markReadCalls, markUnreadCall } from '../chat/marks.ts';
import { resolvePlace } from '../chat/names/places.ts';
import { connect } from './shared/connect.ts';
import { once } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { showResult } from './shared/show.ts';
import { beforeWriting } from './shared/writes.ts';

const WHERE = 'exact names, e-mail addresses, IDs or links';

/** All of them first, so that one mistyped name changes nothing. */
async function resolveAll(chat: Chat, wheres: string[]): Promise<Place[]> {
  const places: Place[] = [];
  for (const where of wheres) places.push(await resolvePlace(chat, where, 'write'));
  return places;
}

async function apply(run: Run, chat: Chat, calls: ToolCall[], state: 'read' | 'unread'): Promise<void> {
  beforeWriting(run, calls);
  const result = await mark(chat, calls);
  const { marked, failed } = result;
  const text = marked
    .map((id) => `Marked ${state}: ${chat.directory.book.conversation(id).displayName ?? id}`)
    .join('\n');
  await showResult(run, { value: { marked, failed, complete: failed.length === 0 }, text });
  const problem = markProblem(result);
  if (problem) throw problem;
}

async function markRead(run: Run, wheres: string[]): Promise<void> {
  const chat = await connect(run);
  await apply(run, chat, markReadCalls(await resolveAll(chat, wheres)), 'read');
}

async function markUnread(run: Run, wheres: string[], { since }: { since?: string }): Promise<void> {
  const time = since === undefined ? undefined : await parseTime(since, 'since', run.system.clock.now());
  const chat = await connect(run);
  const calls: ToolCall[] = [];
  for (const [index, typed] of (await resolveAll(chat, wheres)).entries()) {
    if (time === undefined && !typed.messageId) {
      throw usageProblem(
        `From where should "${wheres[index]}" be unread?`,
        "Give a message's link, or add --since TIME.",
      );
    }
    const { place, from } = time === undefined ? await locate(chat, typed) : { place: typed, from: time };
    calls.push(markUnreadCall(place, from));
  }
  await apply(run, chat, calls, 'unread');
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
    .action((wheres: string[]) => markRead(run, wheres));
  withExamples(command.command('unread'), unreadExample)
    .description('mark unread from a message on, or from a time')
    .argument('<where...>', `messages' links; with --since, ${WHERE}`)
    .option('--since <time>', 'unread from this time on', once)
    .action((wheres: string[], flags: { since?: string }) => markUnread(run, wheres, flags));
}
