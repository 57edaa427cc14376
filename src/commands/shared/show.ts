import type { JsonObject } from '../../base/json.ts';
import { Exit, Problem } from '../../base/problem.ts';
import { count } from '../../base/text.ts';
import type { Page, Pages } from '../../base/tools.ts';
import type { Chat } from '../../chat/chat.ts';
import { choosePrinter, delimitedPrinter } from '../../output/choose-printer.ts';
import { fieldPicker, unknownFields } from '../../output/fields.ts';
import { type Printed, printList } from '../../output/print-list.ts';
import { type Format, isForPeople, type View } from '../../output/printer.ts';
import { safeJson, safeText } from '../../output/safe-text.ts';
import type { Sink } from '../../output/sink.ts';
import type { ListFlags } from './flags.ts';
import type { Run } from './run.ts';

const NOUNS = { messages: 'message', conversations: 'conversation', memberships: 'member', tools: 'tool' };

export interface ListView extends Pick<View, 'key' | 'transcript' | 'keywords' | 'inbox'> {
  format?: Format;
  /** For output that never ends, or that has to have reached the screen when the command goes on. */
  neverPage?: boolean;
}

async function sinkFor(run: Run, view: ListView): Promise<Sink> {
  const { stdout, env } = run.system;
  if (!stdout.isTTY || !stdout.rows || view.neverPage) return run.stdout;
  return (await import('../../output/pager.ts')).pagedSink(run.stdout, stdout.rows, env, run.diagnostics);
}

/** Writes a list to stdout, and leaves the verdict to the caller. */
export async function writeList<T extends object>(
  run: Run,
  chat: Chat,
  view: ListView,
  pages: Pages<T>,
): Promise<Printed> {
  const { format = run.format() } = view;
  const { fields } = run.flags;

  async function* prepared(): AsyncGenerator<Page<T>> {
    let hasChecked = false;
    for await (const page of pages) {
      if (fields && !hasChecked && page.records[0]) {
        hasChecked = true;
        const unknown = unknownFields(fields, page.records);
        if (unknown.length > 0)
          chat.notify(
            `These records have no ${unknown.join(', ')}. They have: ${Object.keys(page.records[0]).join(', ')}`,
          );
      }
      if (isForPeople(format) && !fields) {
        await chat.directory.findParticipants(
          page.records.flatMap((record) => ('conversationId' in record ? String(record.conversationId) : [])),
        );
      }
      yield page;
    }
  }

  const printer = await choosePrinter({
    ...view,
    format,
    fields,
    terminal: run.terminal,
    nowMs: chat.clock.now(),
    labels: chat.directory.book,
  });
  const sink = await sinkFor(run, view);
  return printList(sink, printer, prepared(), run.signal).finally(() => sink.close());
}

/** Says on stderr whatever keeps a list from being whole, and throws what the exit code should be. */
export function judgeList(
  run: Run,
  view: ListView,
  { count: shown, next, shortfall, failure }: Printed,
  flags: ListFlags,
): void {
  const { format = run.format() } = view;
  const noun = NOUNS[view.key];
  const goOn = next && !isForPeople(format) && format !== 'json' ? ` To go on from here: --page-token ${next}` : '';
  if (failure && (shown > 0 || next))
    run.diagnostics.say(`The output is incomplete: it stops after ${count(shown, noun)}.${goOn}`);
  if (failure && shortfall) run.diagnostics.say(shortfall.message);
  if (failure) throw failure;

  if (next && flags.limit === undefined)
    run.diagnostics.say(`There are more ${noun}s than these. Raise --limit, or use --all.${goOn}`);
  if (shortfall?.exitCode === Exit.ok) run.diagnostics.say(`${shortfall.message}\n${shortfall.fix}`);
  else if (shortfall)
    throw new Problem(shortfall.exitCode, `The output is incomplete. ${shortfall.message}`, shortfall.fix);
  if (shown > 0) return;
  const nothing = view.transcript === 'inbox' ? 'Nothing is unread.' : `No ${noun}s found.`;
  if (flags.failEmpty) throw new Problem(Exit.notFound, nothing, '');
  if (isForPeople(format) && !shortfall) run.diagnostics.say(nothing);
}

export async function showList<T extends object>(
  run: Run,
  chat: Chat,
  view: ListView,
  pages: Pages<T>,
  flags: ListFlags,
): Promise<void> {
  judgeList(run, view, await writeList(run, chat, view, pages), flags);
}

export interface Result {
  /** What a script gets. */
  value: JsonObject;
  /** What a person gets. It is made safe unless `isPainted`. */
  text: string;
  isPainted?: boolean;
  /** JSON holds the value under this name. */
  key?: string;
  /** The fields for CSV and TSV, where they are not simply all of them. */
  columns?: string[];
}

/** Writes the outcome of a command that gives no list. */
export async function showResult(
  run: Run,
  { value, text, isPainted, key, columns }: Result,
  format: Format = run.format(),
): Promise<void> {
  const { fields } = run.flags;
  if (format === 'csv' || format === 'tsv' || (fields && isForPeople(format))) {
    const printer = await delimitedPrinter(format === 'csv' ? 'csv' : 'tsv', fields ?? columns ?? Object.keys(value));
    return run.stdout.write(printer.rows([value]));
  }
  if (isForPeople(format)) return run.stdout.write(text && `${isPainted ? text : safeText(text)}\n`);
  const picked = fieldPicker(fields)(value);
  const isDocument = format === 'json';
  return run.stdout.write(
    `${safeJson(key && isDocument ? { [key]: picked } : picked, isDocument && run.terminal.isTTY ? 2 : undefined)}\n`,
  );
}
