import { loadJq } from 'jq-wasm';
import { AppError, usageError } from '../base/errors.ts';
import { safeJson, safeText } from '../base/safe-text.ts';
import { withDefaultSignals } from '../base/signals.ts';
import type { Format, Printer } from './printer.ts';

/** jq holds a whole document in memory, at about five times its size. */
const LARGEST_DOCUMENT = 128 * 1024 * 1024;
const STREAM_IT = 'With --format jsonl, the expression runs on one record at a time.';

/** Turns JSON texts into what the expression makes of each. */
export type JqFilter = (json: string) => string;

/** Throws for an expression that does not compile. `say` gets what `debug` and `stderr` write. */
export async function compileJq(expression: string, isTTY: boolean, say: (text: string) => void): Promise<JqFilter> {
  const jq = await loadJq();

  function run(json: string): string {
    let result: ReturnType<typeof jq.raw>;
    try {
      // The space keeps `-1` from being a flag. An expression may never end, and nothing else runs meanwhile.
      result = withDefaultSignals(() => jq.raw(json, ` ${expression}`, ['--compact-output']));
    } catch (error) {
      throw new AppError('failure', '--jq ran out of memory.', `Check the expression. ${STREAM_IT}`, error);
    }
    const { stdout, stderr, exitCode } = result;
    // jq's exit code reflects only the last input.
    if (exitCode !== 0 || /^jq: error/m.test(stderr)) {
      const [fault = stderr] = /^jq: error.*(\n .*)*/m.exec(stderr) ?? [];
      const reason = fault.replace(/^jq: error( \(at .*?\))?:? ?| at <top-level>.*\d(?=:)/g, '');
      throw usageError(
        `--jq: ${reason.replace(/(?<=^.{300}).+/gm, '…')}`,
        json ? 'Run it without --jq to see its input.' : 'Correct the expression.',
      );
    }
    if (stderr) say(stderr);
    return stdout;
  }

  /** The library trims its output, so strings are unquoted here and not by --raw-output. */
  function shown(line: string): string {
    if (line.startsWith('"')) return isTTY ? safeText(JSON.parse(line)) : JSON.parse(line);
    return isTTY ? safeJson(JSON.parse(line), 2) : line;
  }

  run('');
  return (json) => (json ? (run(json).match(/[^\n]+/g) ?? []).map((line) => `${shown(line)}\n`).join('') : '');
}

/** Filters JSON Lines as they come, and a document once it has ended. */
export function jqPrinter<T>(printer: Printer<T>, format: Format, filter: JqFilter): Printer<T> {
  if (format === 'jsonl') return { ...printer, rows: (records) => filter(printer.rows(records)) };
  let document = '';
  return {
    ...printer,
    rows(records) {
      document += printer.rows(records);
      if (document.length > LARGEST_DOCUMENT)
        throw usageError('The document is too large for --jq: over 128 MiB.', STREAM_IT);
      return '';
    },
    end: (ending) => (document.length > LARGEST_DOCUMENT ? '' : filter(document + printer.end(ending))),
  };
}
