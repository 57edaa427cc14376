import { type Command, Option } from 'commander';
import type { SendFlags } from './send-run.ts';
import { beforeParsingFlags, once, repeated } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

/** Its value comes only after an equals sign, so that `--code "ls -l"` sends that text. Commander has no such form. */
function addCodeOption(command: Command): void {
  const option = new Option('--code [language]', 'send the file, or else the text, as a code block');
  option.flags = '--code[=<language>]';
  command.addOption(option);
  beforeParsingFlags(command, (arg) => (arg === '--code' ? '--code=' : arg));
}

export function addSend(program: Command, run: Run): void {
  const command: Command = program
    .command('send')
    .description("post a message; a thread's or message's link replies in that thread")
    .argument('<where>', 'an exact name, e-mail address, ID or link')
    .argument('[text...]', 'Markdown; if left out, it is read from a pipe or written in $EDITOR')
    .option('--file <file>', 'send this file, or - for standard input, under the text', once)
    .option('--split', 'post a long text as several messages in one thread')
    .option('--mention <person>', 'mention this person; up to ten', repeated)
    .option('--raw', 'send the text exactly as it is; mention markup in it notifies people')
    .action(async (where: string, words: string[], flags: SendFlags) =>
      (await import('./send-run.ts')).sendMessage(run, where, words, flags, () => command.help({ error: true })),
    );
  addCodeOption(command);
  withExamples(
    command,
    'chatmcp send "Release Train" "Build 412 is **green**"',
    'chatmcp send Incidents --mention ana@example.com "Can you take a look?"',
    'uname -a | chatmcp send ana@example.com "This machine:" --file - --code',
  );
}
