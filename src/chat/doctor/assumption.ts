import type { Sample } from './sample.ts';

/** What a test has seen. It must quote no text, name or ID of the account. */
export interface Finding {
  holds: boolean;
  seen: string;
}

/** One of the guesses in docs/service.md that reading can test. */
export interface Assumption {
  name: string;
  /** What the account has to have for the test, to follow "It takes". */
  needs: string;
  /** What goes wrong if it does not hold, and what to do. */
  otherwise: string;
  /** Undefined if the sample cannot tell. */
  test(sample: Sample): Finding | undefined | Promise<Finding | undefined>;
}

export const HARMLESS = 'Nothing goes wrong: chatmcp is right either way.';

export const finding = (holds: boolean, ifSo: string, ifNot: string): Finding => ({
  holds,
  seen: holds ? ifSo : ifNot,
});

/** Holds if all the cases do. Undefined if there are none. */
export function inEvery<T>(cases: T[], holds: (one: T) => boolean, ifSo: string, ifNot: string): Finding | undefined {
  if (cases.length === 0) return undefined;
  const failing = cases.filter((one) => !holds(one)).length;
  return finding(
    failing === 0,
    `${ifSo} (${cases.length} of ${cases.length}).`,
    `${ifNot} (${failing} of ${cases.length}).`,
  );
}
