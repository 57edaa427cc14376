import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { writePrivateFile } from '../../base/private-files.ts';
import { suspendListeners } from '../../base/signals.ts';
import { abortable } from '../../base/system.ts';
import { shellWord } from '../../base/text.ts';
import { draftsFolder } from '../../ui/draft-store.ts';
import type { Run } from './run.ts';

let kept = 0;

export function newDraftPath(run: Run): string {
  const stamp = new Date(run.system.clock.now()).toISOString().replace(/\D/g, '').slice(0, 14);
  return join(draftsFolder(run.system.env), `${stamp}-${process.pid}-${++kept}.md`);
}

/** Writes a text to a private file that outlives the run, and returns its path. */
export async function keepDraft(run: Run, text: string): Promise<string> {
  const path = newDraftPath(run);
  await writePrivateFile(path, text);
  return path;
}

export const editorOf = ({ system: { env } }: Run): string | undefined => (env.VISUAL || env.EDITOR)?.trim();

/** The editor is a shell command, as git takes it, so it may have flags. False if it did not end well. */
export async function edit(run: Run, editor: string, path: string): Promise<boolean> {
  const release = run.diagnostics.hold();
  // Ctrl-C is one of the editor's own keys.
  const restore = suspendListeners('SIGINT');
  process.on('SIGINT', () => {});
  try {
    const quoted = process.platform === 'win32' ? `"${path}"` : shellWord(path);
    // It draws on stderr, which is still the terminal when stdout is a pipe.
    const child = spawn(`${editor} ${quoted}`, { shell: true, env: run.system.env, stdio: [0, 2, 2] });
    const [code] = await abortable(once(child, 'exit'), run.signal).finally(() => child.kill());
    return code === 0;
  } finally {
    restore();
    release();
  }
}
