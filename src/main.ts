import { Command, CommanderError } from 'commander';
import { AppError, type ErrorKind, toAppError, usageError } from './base/errors.ts';
import { safeJson } from './base/safe-text.ts';
import { keepSecret, redact } from './base/secrets.ts';
import { realClock, type System } from './base/system.ts';
import { VERSION } from './base/version.ts';
import { DryRunStop } from './chat/guard.ts';
import { addAsk } from './commands/ask.ts';
import { addAuth } from './commands/auth.ts';
import { addCall } from './commands/call.ts';
import { addCompletion } from './commands/completion.ts';
import { addConfig } from './commands/config.ts';
import { addConversations } from './commands/conversations.ts';
import { addDoctor } from './commands/doctor.ts';
import { addExport } from './commands/export.ts';
import { addInbox } from './commands/inbox.ts';
import { addMark } from './commands/mark.ts';
import { addMcp } from './commands/mcp.ts';
import { addMembers } from './commands/members.ts';
import { addMessages } from './commands/messages.ts';
import { addNotifications } from './commands/notifications.ts';
import { addOpen } from './commands/open.ts';
import { addQuota } from './commands/quota.ts';
import { addRead } from './commands/read.ts';
import { addSend } from './commands/send.ts';
import { addGlobalFlags } from './commands/shared/flags.ts';
import { helpLayout, withExamples } from './commands/shared/help.ts';
import { Run } from './commands/shared/run.ts';
import { addSkill } from './commands/skill.ts';
import { addThreads } from './commands/threads.ts';
import { addTools } from './commands/tools.ts';
import { addDone, addLater } from './commands/triage.ts';
import { addUi } from './commands/ui.ts';
import { addWaiting } from './commands/waiting.ts';
import { addWatch } from './commands/watch.ts';
import { ReaderGone } from './output/sink.ts';

const EXIT_CODES: Record<ErrorKind, number> = {
  failure: 1,
  usage: 2,
  notFound: 3,
  setup: 4,
  approval: 5,
  policy: 5,
  temporary: 6,
  unknownOutcome: 7,
  declined: 8,
  interrupted: 130,
};

/** As a shell reports a process that the signal has ended. */
const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

/** This file and the bundle both lie one folder below the package's own. */
const PACKAGE_FOLDER = `${import.meta.dirname}/..`;

const COMMANDS = new Map(
  Object.entries({
    messages: addMessages,
    threads: addThreads,
    conversations: addConversations,
    read: addRead,
    inbox: addInbox,
    waiting: addWaiting,
    done: addDone,
    later: addLater,
    watch: addWatch,
    ui: addUi,
    send: addSend,
    ask: addAsk,
    open: addOpen,
    mark: addMark,
    members: addMembers,
    notifications: addNotifications,
    export: addExport,
    mcp: addMcp,
    skill: (program: Command, run: Run) => addSkill(program, run, PACKAGE_FOLDER),
    tools: addTools,
    call: addCall,
    auth: addAuth,
    config: addConfig,
    quota: addQuota,
    doctor: addDoctor,
    completion: addCompletion,
  }),
);

const HELP_HINT = 'Add --help to see the usage and examples.';
const DASH_HINT = 'If that is text and not a flag, put -- before it.';

function defineProgram(program: Command, run: Run, firstWord: string, writeOut: (text: string) => void): void {
  program
    .description('Google Chat for the terminal and for scripts.')
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError(HELP_HINT)
    .configureHelp(helpLayout(PACKAGE_FOLDER))
    .configureOutput({
      writeOut,
      writeErr: (text) => run.diagnostics.say(text.replace(/^error:/, 'chatmcp:').replace(/\n$/, '')),
      getOutHelpWidth: () => run.output.terminal.width,
      outputError: (text, write) => write(text.startsWith('error: unknown option') ? `${text}${DASH_HINT}\n` : text),
    });
  addGlobalFlags(program, run.flags);
  // A shell runs `completion` whenever it starts, and should not complain each time.
  program.hook('preAction', (_, command) => (command.name() === 'completion' ? undefined : run.prepare(command)));
  withExamples(
    program,
    'chatmcp --demo inbox',
    'chatmcp messages --keyword deploy --unread',
    'chatmcp read "Release Train" --since 2d',
    'chatmcp send ana@example.com "On my way"',
    "chatmcp messages --unread | jq '.messages[].plaintextBody'",
  );
  // Defining them all takes a twentieth of a search's time.
  const named = COMMANDS.get(firstWord);
  for (const add of named ? [named] : COMMANDS.values()) add(program, run);
}

const exitCodeOf = (error: AppError, { interrupt }: System): number =>
  (error.kind === 'interrupted' && interrupt.reason?.exitCode) || EXIT_CODES[error.kind];

/** Reports whatever a run threw. Returns the error, unless it was a normal end such as a dry run. */
async function conclude(run: Run, thrown: unknown): Promise<AppError | undefined> {
  const { diagnostics, flags, output } = run;
  if (thrown instanceof ReaderGone) return undefined;
  if (thrown instanceof CommanderError) {
    const message =
      thrown.code === 'commander.help'
        ? 'A subcommand or argument is missing.'
        : thrown.message.replace(/^error: /, '');
    return thrown.exitCode === 0 ? undefined : usageError(message, HELP_HINT);
  }
  if (thrown instanceof DryRunStop) {
    if (!flags.dryRun) diagnostics.say('Demo: nothing was sent. This is the call that would have been made.');
    const lines = thrown.calls.map((call) => `${safeJson(call, output.terminal.isTTY ? 2 : undefined)}\n`);
    return output.text(lines.join('')).then(
      () => undefined,
      (failure: unknown) => conclude(run, failure),
    );
  }

  const error = toAppError(thrown);
  if (error !== run.system.interrupt.reason)
    diagnostics.say([`chatmcp: ${error.message}`, error.fix].filter(Boolean).join('\n'));
  if (flags.verbose) diagnostics.say((await import('./base/stack.ts')).stacksOf(thrown));
  return error;
}

/** A command line that failed to parse has set no flags, so its raw arguments are checked instead. */
function asksForJson({ flags, isParsed }: Run, args: string[]): boolean {
  if (isParsed) return Boolean(flags.json) || flags.format === 'json';
  const words = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined);
  return words.some(
    (word, at) => word === '--json' || /^--format=json$/i.test(word === '--format' ? `${word}=${words[at + 1]}` : word),
  );
}

/** Runs one command line, and resolves to its exit code once all output has been written. */
export async function main(args: string[], system: System): Promise<number> {
  // Errors quote what was typed, and a pasted webhook address holds its own password.
  keepSecret(...args.flatMap((arg) => arg.match(/(?<=[?&](key|token)=)[^&#\s]+/g) ?? []));
  const program = new Command('chatmcp');
  const run = new Run(system);
  let helpText = '';
  defineProgram(program, run, args[0] ?? '', (text) => {
    helpText += text;
  });
  const error = await program
    .parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' })
    .finally(() => helpText && run.output.text(helpText))
    .then(
      () => undefined,
      (thrown: unknown) => conclude(run, thrown),
    );
  const exitCode = error ? exitCodeOf(error, system) : 0;
  const report = error &&
    asksForJson(run, args) && { kind: error.kind, message: redact(error.message), fix: redact(error.fix), exitCode };
  await run.close(report ? safeJson({ error: report }) : undefined);
  return exitCode;
}

export async function start(): Promise<never> {
  const interrupt = new AbortController();
  for (const [signal, exitCode] of Object.entries(SIGNAL_EXIT_CODES)) {
    // A second Ctrl-C finds no listener, and ends the process at once. SIGHUP and SIGTERM are often delivered twice.
    process[signal === 'SIGINT' ? 'once' : 'on'](signal, () => {
      interrupt.abort(Object.assign(new AppError('interrupted', 'Interrupted.', ''), { exitCode, signal }));
    });
  }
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

// The installed command calls start() itself. This is for running the sources.
if (process.argv[1] === import.meta.filename) start();
