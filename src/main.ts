import { Command, CommanderError } from 'commander';
import { version } from '../package.json';
import { asProblem, Exit, type ExitCode, Problem } from './base/problem.ts';
import { realClock, type System } from './base/system.ts';
import { Rehearsal } from './chat/rehearsal.ts';
import { addAuth } from './commands/auth.ts';
import { addCall } from './commands/call.ts';
import { addCompletion } from './commands/completion.ts';
import { addConversations } from './commands/conversations.ts';
import { addDoctor } from './commands/doctor.ts';
import { addExport } from './commands/export.ts';
import { addInbox } from './commands/inbox.ts';
import { addMark } from './commands/mark.ts';
import { addMembers } from './commands/members.ts';
import { addMessages } from './commands/messages.ts';
import { addNotifications } from './commands/notifications.ts';
import { addRead } from './commands/read.ts';
import { addSend } from './commands/send.ts';
import { addGlobalFlags, type GlobalFlags } from './commands/shared/flags.ts';
import { HELP_LAYOUT, withExamples } from './commands/shared/help.ts';
import { Run } from './commands/shared/run.ts';
import { addTools } from './commands/tools.ts';
import { addWatch } from './commands/watch.ts';
import { safeJson } from './output/safe-text.ts';
import { ReaderGone } from './output/sink.ts';

const COMMANDS = [
  addMessages,
  addConversations,
  addRead,
  addInbox,
  addWatch,
  addSend,
  addMark,
  addMembers,
  addNotifications,
  addExport,
  addTools,
  addCall,
  addAuth,
  addDoctor,
  addCompletion,
];

function defineProgram(program: Command, run: Run, writeOut: (text: string) => void): void {
  program
    .description('Google Chat for the terminal and for scripts.')
    .version(version)
    .exitOverride()
    .showHelpAfterError('Add --help to see the usage and examples.')
    .configureHelp(HELP_LAYOUT)
    .configureOutput({
      writeOut,
      writeErr: (text) => run.diagnostics.say(text.replace(/^error:/, 'chatmcp:').replace(/\n$/, '')),
      getOutHelpWidth: () => run.terminal.width,
    });
  withExamples(
    addGlobalFlags(program),
    'chatmcp --demo inbox',
    'chatmcp messages --keyword deploy --unread',
    'chatmcp read "Release Train" --since 2d',
    'chatmcp send ana@example.com "On my way"',
    "chatmcp messages --unread | jq '.messages[].plaintextBody'",
  );
  for (const add of COMMANDS) add(program, run);
}

function stacksOf(error: unknown): string {
  return error instanceof Error
    ? `${error.stack}${error.cause ? `\nCaused by: ${stacksOf(error.cause)}` : ''}`
    : String(error);
}

/** The one place where the way a run ended becomes words and an exit code. */
async function conclude(run: Run, error: unknown): Promise<ExitCode> {
  const { diagnostics, flags } = run;
  if (error instanceof ReaderGone) return Exit.ok;
  if (error instanceof CommanderError) return error.exitCode === 0 ? Exit.ok : Exit.usage;
  if (error instanceof Rehearsal) {
    if (!flags.dryRun) diagnostics.say('Demo: nothing was sent. This is the call that would have been made.');
    const lines = error.calls.map((call) => `${safeJson(call, run.terminal.isTTY ? 2 : undefined)}\n`);
    return run.stdout.write(lines.join('')).then(
      () => Exit.ok,
      (failure: unknown) => conclude(run, failure),
    );
  }

  const problem = asProblem(error);
  if (problem !== run.system.interrupt.reason)
    diagnostics.say([`chatmcp: ${problem.message}`, problem.fix].filter(Boolean).join('\n'));
  if (flags.verbose) diagnostics.say(stacksOf(error));
  return problem.exitCode;
}

/** Runs one command line, and resolves to its exit code once all output has been written. */
export async function main(args: string[], system: System): Promise<ExitCode> {
  const program = new Command('chatmcp');
  const run = new Run(system, program.opts<GlobalFlags>());
  let helpText = '';
  defineProgram(program, run, (text) => {
    helpText += text;
  });
  try {
    await program
      .parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' })
      .finally(() => helpText && run.stdout.write(helpText));
    return Exit.ok;
  } catch (error) {
    return await conclude(run, error);
  } finally {
    await run.close();
  }
}

export async function start(): Promise<never> {
  const interrupt = new AbortController();
  // A second Ctrl-C finds no listener, and ends the process at once.
  process.once('SIGINT', () => interrupt.abort(new Problem(Exit.interrupted, 'Interrupted.', '')));
  const system: System = {
    env: process.env,
    // Node opens each of these on first use, which takes time.
    get stdin() {
      return process.stdin;
    },
    get stderr() {
      return process.stderr;
    },
    stdout: process.stdout,
    clock: realClock,
    interrupt: interrupt.signal,
  };
  process.exit(await main(process.argv.slice(2), system));
}
