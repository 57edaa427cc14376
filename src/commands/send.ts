import { type Command, Option } from 'commander';
import type { SendFlags } from './send-run.ts';
import { beforeParsingFlags, once, repeated } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { refuseStraySafetyFlags } from './shared/safety-flags.ts';

/** Its value comes only after an equals sign, so that `--code "ls -l"` sends that text. Commander has no such form. */
function addCodeOption(command: Command): void {
  const option = new Option('--code [language]', 'format the file as a code block, or the text if there is no file');
  option.flags = '--code[=<language>]';
  command.addOption(option);
  beforeParsingFlags(command, (arg) => (arg === '--code' ? '--code=' : arg));
}

/** The flags of a command whose arguments are a place and a text to post there. */
export function addDraftFlags(command: Command): Command {
  command
    .option('--thread <title>', 'post in the thread that you began with this text, or begin it', once)
    .option('--mention <person>', 'mention this person; repeatable, up to ten times', repeated)
    .option('--file <file>', "add this file's contents below the text; - reads standard input", once);
  addCodeOption(command);
  command.option('--raw', 'send the text unchanged; any mention markup in it can notify people');
  // A text that is one argument is meant as it stands.
  return refuseStraySafetyFlags(command, (args) => (args.length === 2 ? args.slice(0, 1) : args));
}

function addSending(command: Command, run: Run, where: string): Command {
  command
    .argument('<where>', where)
    .argument('[text...]', 'the message, in Markdown; if omitted, it is read from a pipe, or $EDITOR opens')
    .option('--once', 'post nothing if you have posted this text in the thread, or else as your latest message there')
    .option('--split', 'send text that is too long for one message as several, in one thread')
    .action(async (typed: string, words: string[], flags: SendFlags) =>
      (await import('./send-run.ts')).sendMessage(run, typed, words, flags, () => command.help({ error: true })),
    );
  return addDraftFlags(command);
}

export function addSend(program: Command, run: Run): void {
  withExamples(
    addSending(program.command('send'), run, 'where to send it; a name must match exactly'),
    'chatmcp send "Release Train" "Build 412 is **green**"',
    'chatmcp send Incidents --mention ana@example.com "Can you take a look?"',
    'chatmcp send "Release Train" --thread "Deploy 412" --once "Tests passed"',
    'uname -a | chatmcp send ana@example.com "This machine:" --file - --code',
  )
    .summary('send a message')
    .description('Send a message to a space, a person, a group chat or a thread, and print its link.');
  withExamples(
    addSending(program.command('reply'), run, 'the message to reply to: its handle or link'),
    'chatmcp reply %771g5k "On it"',
    'chatmcp reply %771g5k --mention ben@example.com "Can you take this one?"',
  )
    .summary('reply to a message in its thread')
    .description('Reply to a message in its thread. This is another name for `send`.');
}
