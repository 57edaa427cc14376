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

function addSending(command: Command, run: Run, where: string): Command {
  command
    .argument('<where>', where)
    .argument('[text...]', 'Markdown; if left out, it is read from a pipe or written in $EDITOR')
    .option('--file <file>', 'send this file, or - for standard input, under the text', once)
    .option('--split', 'post a long text as several messages in one thread')
    .option('--mention <person>', 'mention this person; up to ten', repeated)
    .option('--raw', 'send the text exactly as it is; mention markup in it notifies people')
    .action(async (typed: string, words: string[], flags: SendFlags) =>
      (await import('./send-run.ts')).sendMessage(run, typed, words, flags, () => command.help({ error: true })),
    );
  addCodeOption(command);
  return command;
}

export function addSend(program: Command, run: Run): void {
  withExamples(
    addSending(program.command('send'), run, "a space's or person's exact name, addresses, an alias, an ID or a link"),
    'chatmcp send "Release Train" "Build 412 is **green**"',
    'chatmcp send Incidents --mention ana@example.com "Can you take a look?"',
    'uname -a | chatmcp send ana@example.com "This machine:" --file - --code',
  ).description('post a message to a space, a person or a group chat');
  withExamples(
    addSending(program.command('reply'), run, "a message's handle, as tables show it, or its link"),
    'chatmcp reply %771g5k "On it"',
    'chatmcp reply %771g5k --mention ben@example.com "Can you take this one?"',
  ).description('answer a message in its thread; another name for send');
}
