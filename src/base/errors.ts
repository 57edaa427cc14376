export type ErrorKind =
  | 'failure'
  | 'usage'
  | 'notFound'
  /** Sign-in, scope, certificate or project set-up. */
  | 'setup'
  | 'approval'
  /** The user's own policy forbids it. */
  | 'policy'
  /** Safe to try again later. */
  | 'temporary'
  /** A write may or may not have happened. */
  | 'unknownOutcome'
  /** A person's answer was not the go-ahead. */
  | 'declined'
  | 'interrupted';

/** Worth telling the user, but no failure. */
export interface Warning {
  message: string;
  fix: string;
}

/** What went wrong, and what to do about it. */
export class AppError extends Error {
  readonly kind: ErrorKind;
  readonly fix: string;

  constructor(kind: ErrorKind, message: string, fix: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.kind = kind;
    this.fix = fix;
  }
}

export function usageError(message: string, fix: string): AppError {
  return new AppError('usage', message, fix);
}

export function hasKind(error: unknown, ...kinds: ErrorKind[]): error is AppError {
  return error instanceof AppError && kinds.includes(error.kind);
}

export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || (errorCode(error) ?? error.name) : String(error);
}

/** Windows gives the same codes for a file that is in use as for one that we may not change. */
export function mayBeOpenElsewhere(error: unknown): boolean {
  return process.platform === 'win32' && ['EPERM', 'EBUSY'].includes(errorCode(error) ?? '');
}

function fixFor(error: unknown): string {
  if (mayBeOpenElsewhere(error))
    return 'Close any program that has the file open, check its permissions, then run the command again.';
  return error instanceof Error && 'syscall' in error
    ? 'Check the path, its permissions and the free space, then run the command again.'
    : 'Run it again with --verbose for the details.';
}

export function toAppError(error: unknown): AppError {
  return error instanceof AppError ? error : new AppError('failure', messageOf(error), fixFor(error), error);
}

/** For work that cannot go on with less than it asked for. */
export function asError(fault: AppError | Warning): AppError {
  return fault instanceof AppError ? fault : new AppError('failure', fault.message, fault.fix);
}
