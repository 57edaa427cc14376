import type { Command } from 'commander';
import type { AskFlags } from './ask-run.ts';
import { addDraftFlags } from './send.ts';
import { duration, intervalOption, repeated, text } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

function choiceList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').map(text)];
}

export function addAsk(program: Command, run: Run): void {
  const command = program
    .command('ask')
    .summary("ask a question, and wait for a person's answer")
    .description(
      "Post a question, and wait for a person's answer: in its thread, quoting it, or after it in a direct message. Exits 0 for the first choice, 8 for another, and 3 if the time runs out.",
    )
    .argument('<where>', 'where to ask; a name must match exactly')
    .argument('[question...]', 'the question, in Markdown; if omitted, it is read from a pipe')
    .option('--choices <choices>', 'the answers that count, with commas between (default: yes,no)', choiceList)
    .option(
      '--from <person>',
      'whose answer counts, or "anyone"; repeatable, and needed outside a direct message',
      repeated,
    )
    .option('--for <duration>', 'wait this long, such as 10m or 8h (default: 30m)', duration('--for'))
    .addOption(intervalOption())
    .option('--once', 'if you have asked this within --for, wait on that question and do not ask again')
    .action(async (where: string, words: string[], flags: AskFlags) =>
      (await import('./ask-run.ts')).askQuestion(run, where, words, flags),
    );
  withExamples(
    addDraftFlags(command),
    'chatmcp ask ana@example.com "May I deploy 412? (yes/no)" && echo deploying',
    'chatmcp ask "Release Train" "Roll back? (yes/no)" --from ana@example.com --mention ana@example.com --for 10m --once',
  );
}
