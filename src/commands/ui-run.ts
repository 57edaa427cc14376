import { rmSync } from 'node:fs';
import { AppError, usageError } from '../base/errors.ts';
import { count } from '../base/text.ts';
import { LARGEST_MESSAGE } from '../chat/send/size.ts';
import type { Exec } from '../output/exec.ts';
import { App } from '../ui/app.ts';
import { commandEnv } from './shared/command-env.ts';
import { edit, editorOf, keepDraft, newDraftPath } from './shared/drafts.ts';
import { readInput } from './shared/input.ts';
import type { Run } from './shared/run.ts';

async function editText(run: Run, text: string): Promise<string> {
  const editor = editorOf(run);
  if (!editor) throw usageError('No editor is set. Put one in EDITOR, and start chatmcp again.', '');
  const path = await keepDraft(run, text);
  if (!(await edit(run, editor, path)))
    throw new AppError('failure', `The editor failed. What it saved is in ${path}`, '');
  const edited = (await readInput(run, path)).trimEnd();
  if (Buffer.byteLength(edited) > LARGEST_MESSAGE)
    throw usageError(`That is too long for a message, so the draft is as it was. What you saved is in ${path}`, '');
  rmSync(path, { force: true });
  return edited;
}

function notifySettings(run: Run): { when?: string; exec?: Exec } {
  const { when, exec } = run.config.notify;
  // Made-up or old messages must page nobody, and the rule may name places that they lack.
  if (run.flags.demo || run.flags.archive) return {};
  return { when, exec: exec && { ...exec, env: commandEnv(run), output: 'ignore', signal: run.signal } };
}

export async function showUi(run: Run, where: string, intervalMs: number | undefined): Promise<void> {
  const { flags, diagnostics, system } = run;
  const { stdin, stdout, env, clock } = system;
  if (!stdin.isTTY || !stdout.isTTY || env.TERM === 'dumb')
    throw usageError('`ui` needs a terminal.', 'In a script or a pipe, use `inbox`, `read` or `watch`.');
  if (flags.dryRun) throw usageError('`ui` cannot be used with --dry-run.', 'Use --read-only, or --demo.');

  let release = (): void => {};
  await App.run({
    terminal: run.output.terminal,
    ...notifySettings(run),
    env,
    clock,
    signal: run.signal,
    searches: run.config.searches,
    source: flags.demo ? 'made-up data' : flags.archive && 'export',
    intervalMs,
    where,
    async open(events) {
      const client = await run.openClient({ maxRequests: 0, demoWrites: true }, events);
      // Whatever is still written to stderr, such as the log of --verbose, waits until the screen is given back.
      release = diagnostics.hold();
      return client;
    },
    onClosed({ isMarking, commands }) {
      release();
      if (commands > 0)
        diagnostics.say(`[notify] exec had not finished for ${count(commands, 'message')}, and is stopped.`);
      if (isMarking)
        diagnostics.say(
          'Still updating read marks, so that unseen messages stay unread. Press Ctrl-C twice to stop now.',
        );
    },
    edit: (text) => editText(run, text),
    async browse(url) {
      const { hasBrowser, openBrowser } = await import('../auth/browser.ts');
      return !flags.demo && hasBrowser(env) && openBrowser(url, env);
    },
    newDraftPath: () => newDraftPath(run),
    onUnsent(place, text, path) {
      diagnostics.say(
        `Your draft for ${place} ${path ? `is kept in ${path} until the next start.` : `could not be saved:\n${text}`}`,
      );
    },
  });
}
