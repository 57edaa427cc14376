import { abortable } from '../../base/system.ts';
import type { Run } from './run.ts';

/** The text of a file, or of standard input when there is no path or it is `-`. */
export async function readInput(run: Run, path?: string): Promise<string> {
  const { readText } = await import('../../base/text-input.ts');
  return abortable(readText(path === undefined || path === '-' ? run.system.stdin : path), run.signal);
}
