import type { Command } from 'commander';
import { messageOf, usageError } from '../base/errors.ts';
import { once, repeated } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { readInput } from './shared/input.ts';
import type { Run } from './shared/run.ts';

interface Flags {
  file?: string;
  mention?: string[];
  raw?: boolean;
}

async function textOf(run: Run, words: string[], { file }: Flags, command: Command): Promise<string> {
  if (file && words.length > 0) throw usageError('The text was given twice.', 'Give it as arguments or with --file.');
  if (words.length > 0 && words.join(' ') !== '-') return words.join(' ');
  if (!file && words.length === 0 && run.system.stdin.isTTY) command.help({ error: true });
  // The line break that ends a file is not part of the message.
  return (await readInput(run, file)).replace(/(?<!\n)\n+$/, '');
}

async function sendMessage(
  run: Run,
  where: string,
  text: string,
  { mention: mentions = [], raw }: Flags,
): Promise<void> {
  const client = await run.openClient();
  const message = await client.send({ where, text, mentions, raw });
  const result = {
    key: 'message',
    value: { ...message },
    text: message.url,
    columns: ['url', 'messageId', 'threadId'],
  };
  await run.output.result(result).catch((error: unknown) => {
    // An exit code of failure would invite a script to send it again.
    run.diagnostics.say(
      `The message was sent, but its link could not be printed (${messageOf(error)}): ${message.url}`,
    );
  });
}

export function addSend(program: Command, run: Run): void {
  const command: Command = program
    .command('send')
    .description("post a message; a thread's or message's link replies in that thread")
    .argument('<where>', 'an exact name, e-mail address, ID or link')
    .argument('[text...]', 'Markdown; read from standard input if left out')
    .option('--file <file>', 'read the text from this file', once)
    .option('--mention <person>', 'mention this person, or "all"; repeatable', repeated)
    .option('--raw', 'let mention markup in the text notify people')
    .action(async (where: string, words: string[], flags: Flags) =>
      sendMessage(run, where, await textOf(run, words, flags, command), flags),
    );
  withExamples(
    command,
    'chatmcp send "Release Train" "Build 412 is **green**"',
    'chatmcp send Incidents --mention ana@example.com "Can you take a look?"',
    'uname -a | chatmcp send ana@example.com',
  );
}
