import type { AppError } from '../../base/errors.ts';

/** A conversation that keeps failing is tried at the next poll, then after 2, 4 and so on up to this many. */
const MOST_POLLS_SKIPPED = 16;

/** Conversations whose latest read failed. One of them must not hold up the others, or use up the day's requests. */
export class FailedReads {
  readonly #failures = new Map<string, { error: AppError; skips: number; retryAt: number }>();

  errorOf(conversationId: string): AppError | undefined {
    return this.#failures.get(conversationId)?.error;
  }

  mayTry(conversationId: string, poll: number): boolean {
    return poll >= (this.#failures.get(conversationId)?.retryAt ?? 0);
  }

  note(conversationId: string, error: AppError, poll: number): void {
    const earlier = this.#failures.get(conversationId);
    const skips = earlier ? Math.min(MOST_POLLS_SKIPPED, 2 * earlier.skips) : 1;
    this.#failures.set(conversationId, { error, skips, retryAt: poll + skips });
  }

  clear(conversationId: string): void {
    this.#failures.delete(conversationId);
  }
}
