import { asProblem, type ExitCode } from './problem.ts';

/** One line of `doctor`. A `note` is worth knowing but is no failure. */
export interface Check {
  name: string;
  status: 'ok' | 'note' | 'failed' | 'skipped';
  detail: string;
  fix?: string;
  exitCode?: ExitCode;
}

export function failedCheck(name: string, error: unknown): Check {
  const { message: detail, fix, exitCode } = asProblem(error);
  return { name, status: 'failed', detail, fix, exitCode };
}
