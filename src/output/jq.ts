import { loadJq } from 'jq-wasm';
import { AppError, usageError } from '../base/errors.ts';
import { safeJson, safeText } from '../base/safe-text.ts';
import { withDefaultSignals } from '../base/signals.ts';
import { shapeNote } from './jq-shape.ts';
import { timeDefinitions } from './jq-times.ts';
import type { Format, Printer } from './printer.ts';

/** jq holds a whole document in memory, at about five times its size. */
const LARGEST_DOCUMENT = 128 * 1024 * 1024;
const STREAM_IT = 'With --format jsonl, the expression runs on one record at a time.';
/** jq drops a definition that is not used, so with these an expression compiles only if it uses none of them. */
const WITHOUT_INPUTS = 'def input: $none; def inputs: $none; def input_line_number: $none;';

export interface Jq {
  /** Whether the expression reads further inputs by itself, and so has to be given them all at once. */
  readsInputs: boolean;
  /** Filters JSON Lines as they come, and a document once it has ended. */
  filtering<T>(printer: Printer<T>, format: Format): Printer<T>;
}

export interface JqSetting {
  isTTY: boolean;
  nowMs: number;
  /** Gets notes, and what `debug` and `stderr` write. */
  say(text: string): void;
}

/** Turns JSON texts into what the expression makes of each. */
type Filter = (json: string, isLines: boolean) => string;

function filtered<T>(printer: Printer<T>, format: Format, filter: Filter): Printer<T> {
  if (format === 'jsonl') return { ...printer, rows: (records) => filter(printer.rows(records), true) };
  let document = '';
  return {
    ...printer,
    rows(records) {
      document += printer.rows(records);
      if (document.length > LARGEST_DOCUMENT)
        throw usageError('The document is too large for --jq: over 128 MiB.', STREAM_IT);
      return '';
    },
    end: (ending) => (document.length > LARGEST_DOCUMENT ? '' : filter(document + printer.end(ending), false)),
  };
}

/** Throws for an expression that does not compile. */
export async function compileJq(expression: string, { isTTY, nowMs, say }: JqSetting): Promise<Jq> {
  const jq = await loadJq();
  // The space keeps `-1` from being a flag.
  const program = `${timeDefinitions(expression, nowMs)} ${expression}`;
  let isFirstInput = true;

  function run(json: string, isLines: boolean): string {
    let result: ReturnType<typeof jq.raw>;
    try {
      // An expression may never end, and nothing else runs meanwhile.
      result = withDefaultSignals(() => jq.raw(json, program, ['--compact-output']));
    } catch (error) {
      throw new AppError('failure', '--jq ran out of memory.', `Check the expression. ${STREAM_IT}`, error);
    }
    const { stdout, stderr, exitCode } = result;
    // jq's exit code reflects only the last input.
    if (exitCode !== 0 || /^jq: error/m.test(stderr)) {
      const [fault = stderr] = /^jq: error.*(\n .*)*/m.exec(stderr) ?? [];
      const reason = fault.replace(/^jq: error( \(at .*?\))?:? ?| at <top-level>.*\d(?=:)/g, '');
      const fix = json
        ? (shapeNote(expression, json, isLines) ?? 'Run it without --jq to see its input.')
        : 'Correct the expression.';
      throw usageError(`--jq: ${reason.replace(/(?<=^.{300}).+/gm, '…')}`, fix);
    }
    if (stderr) say(stderr);
    return stdout;
  }

  /** The library trims its output, so strings are unquoted here and not by --raw-output. */
  function shown(line: string): string {
    if (line.startsWith('"')) return isTTY ? safeText(JSON.parse(line)) : JSON.parse(line);
    return isTTY ? safeJson(JSON.parse(line), 2) : line;
  }

  function filter(json: string, isLines: boolean): string {
    if (!json) return '';
    const output = run(json, isLines);
    const mayHaveMissed = isFirstInput && (!output || /\bnull\b/.test(output));
    const note = mayHaveMissed && shapeNote(expression, json, isLines);
    if (note) say(note);
    isFirstInput = false;
    return (output.match(/[^\n]+/g) ?? []).map((line) => `${shown(line)}\n`).join('');
  }

  run('', false);
  return {
    readsInputs: expression.includes('input') && jq.raw('', WITHOUT_INPUTS + program).exitCode !== 0,
    filtering: (printer, format) => filtered(printer, format, filter),
  };
}
