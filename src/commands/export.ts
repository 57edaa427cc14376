import { type Command, Option } from 'commander';
import { AppError } from '../base/errors.ts';
import { safeLine } from '../base/safe-text.ts';
import { count } from '../base/text.ts';
import type { ExportSummary } from '../chat/export/export.ts';
import { choosePrinter } from '../output/choose-printer.ts';
import { once, pageSizeOption, repeated } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

interface Flags {
  conversation?: string[];
  since?: string;
  everything?: boolean;
  refresh?: boolean;
  prune?: boolean;
  pageSize?: number;
}

async function report(run: Run, folder: string, summary: ExportSummary, requests: number): Promise<void> {
  const { conversations, messages, fetched, updated, removed, edited, pruned, prunedEdits, unconfirmed } = summary;
  const { site } = summary;
  const failed = summary.failed.map(({ conversation: { conversationId, displayName }, error }) => ({
    conversationId,
    displayName,
    reason: error.message,
  }));
  const faults = summary.failed.map(({ error }) => error);
  const error = summary.error ?? faults.find((fault) => fault instanceof AppError);
  const counts = { conversations, messages, fetched, updated, removed, edited, pruned, unconfirmed, requests };
  const holds = `${folder} holds ${count(messages, 'message')} from ${count(conversations, 'conversation')}`;
  await run.output.result({
    value: { folder, ...counts, site, failed, complete: !error && failed.length === 0 },
    text: [
      `${holds} (${count(fetched, 'message')} fetched with ${count(requests, 'request')}).`,
      updated > 0 ? `Updated ${count(updated, 'message')}.` : [],
      removed > unconfirmed
        ? `It keeps ${count(removed, 'message')} that Chat no longer has; --prune would delete them.`
        : [],
      edited > 0 ? `It keeps the earlier wordings of ${count(edited, 'message')}; --prune would delete them.` : [],
      pruned > 0 ? `Deleted ${count(pruned, 'message')} that Chat no longer has.` : [],
      prunedEdits > 0 ? `Deleted the earlier wordings of ${count(prunedEdits, 'message')}.` : [],
      site ? `To read it, open ${site} in a browser.` : [],
    ]
      .flat()
      .join('\n'),
  });

  if (unconfirmed > 0) {
    run.diagnostics.say(
      `Kept ${count(unconfirmed, 'message')} marked as removed, which a second read could not confirm. \`is:removed\` finds them, and --refresh --prune tries again.`,
    );
  }
  for (const { conversationId, displayName, reason } of failed) {
    run.diagnostics.say(
      `Not fully exported: ${safeLine(displayName ?? 'a conversation')} (${conversationId}). ${reason}`,
    );
  }
  if (!error && faults[0]) run.diagnostics.say(faults[0].fix);
  if (!error) return;
  const message = summary.error?.message ?? `${count(failed.length, 'conversation')} failed.`;
  throw new AppError(
    error.kind,
    `The export is incomplete. ${message}`,
    `${error.fix} Run the same command again to resume.`.trim(),
    error,
  );
}

async function exportChat(run: Run, folder: string, flags: Flags): Promise<void> {
  const client = await run.openClient();
  const summary = await client.export(folder, {
    ...flags,
    wheres: flags.conversation ?? [],
    transcripts: run.output.format() === 'markdown',
    async startTranscript() {
      const setting = { labels: client.labels, terminal: run.output.terminal, nowMs: run.system.clock.now() };
      const printer = await choosePrinter({
        ...setting,
        key: 'messages',
        format: 'markdown',
        transcript: 'history',
        isLasting: true,
      });
      return printer.rows;
    },
    site: run.output.format() === 'html',
    openSiteWriter: async (owner, labels) => (await import('../output/html/site.ts')).siteWriter(owner, labels),
    onStart(progress) {
      run.diagnostics.describeWork = () =>
        `${progress.done} of ${count(progress.conversations, 'conversation')}, ${count(progress.added, 'message')}, ${count(client.requestsMade, 'request')}`;
    },
  });
  await report(run, folder, summary, client.requestsMade);
}

export function addExport(program: Command, run: Run): void {
  const command = program
    .command('export')
    .summary('save conversations to a folder')
    .description(
      'Save conversations to a folder, which other commands can read offline with --archive. Run it again to resume or update. With --format markdown, it also writes transcripts, and with --format html, pages that open in a browser and can be searched there.',
    )
    .argument('<folder>', 'a new or empty folder, or an earlier export')
    .option('--in, --conversation <where>', 'only this conversation; repeatable', repeated)
    .option('--since <time>', 'only messages from this time on', once)
    .addOption(
      new Option(
        '--everything',
        'export everything, dropping the --in and --since remembered from earlier runs',
      ).conflicts(['conversation', 'since']),
    )
    .addOption(pageSizeOption())
    .option('--refresh', 'fetch all messages again, to pick up edits and mark missing ones as removed')
    .option('--prune', 'delete earlier wordings, and the removed messages that a second read confirms are gone')
    .action((folder: string, flags: Flags) => exportChat(run, folder, flags));
  withExamples(
    command,
    'chatmcp export chat-backup',
    'chatmcp messages deploy --archive chat-backup',
    'chatmcp export chat-backup --format html',
    'chatmcp export release-notes --in "Release Train" --since 30d --format markdown',
  );
}
