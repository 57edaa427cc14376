import { type ErrorKind, toAppError } from '../base/errors.ts';

/** One line of `doctor`. A `note` is worth knowing but is no failure. */
export interface Check {
  name: string;
  status: 'ok' | 'note' | 'failed' | 'skipped';
  detail: string;
  fix?: string;
  kind?: ErrorKind;
}

export function failedCheck(name: string, error: unknown): Check {
  const { message: detail, fix, kind } = toAppError(error);
  return { name, status: 'failed', detail, fix, kind };
}
