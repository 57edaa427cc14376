import { SourceMap } from 'node:module';
import { readIfPresent } from './private-files.ts';

const FRAME = /([^\s(][^(\n]*\.js):(\d+):(\d+)/g;

/** Read only now, so that the source maps cost nothing in a run that needs no stack. */
function inSources(frame: string, file: string, line: string, column: string): string {
  const path = file.replace(/^at (async )?/, '');
  const map = readIfPresent(`${path}.map`);
  const entry = map && new SourceMap(JSON.parse(map)).findEntry(Number(line) - 1, Number(column) - 1);
  if (!entry || !('originalSource' in entry)) return frame;
  return `${file.slice(0, -path.length)}${entry.originalSource}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
}

/** The stacks of an error and its causes, with places in the bundle given as places in the sources. */
export function stacksOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const stack = String(error.stack).replace(/^ {4}at .*/gm, (line) => line.replace(FRAME, inSources));
  return error.cause ? `${stack}\nCaused by: ${stacksOf(error.cause)}` : stack;
}
