export const Exit = {
  ok: 0,
  failure: 1,
  usage: 2,
  notFound: 3,
  setup: 4,
  approval: 5,
  temporary: 6,
  unknownOutcome: 7,
  interrupted: 130,
} as const;

export type ExitCode = (typeof Exit)[keyof typeof Exit];

/** Something to tell the user: what happened, what to do about it, and the exit code that goes with it. */
export class Problem extends Error {
  readonly exitCode: ExitCode;
  readonly fix: string;

  constructor(exitCode: ExitCode, message: string, fix: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.exitCode = exitCode;
    this.fix = fix;
  }
}

export function usageProblem(message: string, fix: string): Problem {
  return new Problem(Exit.usage, message, fix);
}

export function hasExitCode(error: unknown, ...codes: ExitCode[]): error is Problem {
  return error instanceof Problem && codes.includes(error.exitCode);
}

export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || (errorCode(error) ?? error.name) : String(error);
}

export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  const fix =
    error instanceof Error && 'syscall' in error
      ? 'Check the path, its permissions and the free space, then run the command again.'
      : 'Run it again with --verbose for the details.';
  return new Problem(Exit.failure, messageOf(error), fix, error);
}
