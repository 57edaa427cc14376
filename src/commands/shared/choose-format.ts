import { usageError } from '../../base/errors.ts';
import type { System } from '../../base/system.ts';
import { FORMATS, type Format, LEAST_MAX_CHARS } from '../../output/printer.ts';
import type { GlobalFlags } from './flags.ts';

function askedFormat({ format, json, jq, maxChars }: GlobalFlags, { env, stdout }: System, inPipe: Format): Format {
  if (jq && format && format !== 'json' && format !== 'jsonl')
    throw usageError(
      `--jq filters JSON, and cannot be used with --format ${format}.`,
      'Leave --format out, or use @csv or @tsv in the expression.',
    );
  if (json && format && format !== 'json')
    throw usageError(`--json and --format ${format} disagree.`, 'Give one of them.');
  if (json || format) return format ?? 'json';
  const variable = env.CHATMCP_FORMAT?.trim().toLowerCase();
  if (jq && (variable === 'json' || variable === 'jsonl')) return variable;
  if (jq) return inPipe === 'jsonl' ? 'jsonl' : 'json';
  if (maxChars !== undefined) return 'compact';
  if (!variable) return stdout.isTTY ? 'table' : inPipe;
  const known = FORMATS.find((name) => name === variable);
  if (!known) throw usageError(`CHATMCP_FORMAT "${variable}" is not a format.`, `Use one of ${FORMATS.join(', ')}.`);
  return known;
}

/** The format that the flags, CHATMCP_FORMAT and the terminal choose. Throws if they disagree. */
export function chooseFormat(flags: GlobalFlags, system: System, inPipe: Format): Format {
  const format = askedFormat(flags, system, inPipe);
  const { maxChars } = flags;
  if (maxChars && format !== 'compact')
    throw usageError(`--max-chars cannot cut ${format}.`, 'Use --format compact, or lower --limit.');
  if (maxChars && maxChars < LEAST_MAX_CHARS)
    throw usageError(`--max-chars ${maxChars} leaves no room.`, `Give ${LEAST_MAX_CHARS} or more, or 0 for no limit.`);
  return format;
}
