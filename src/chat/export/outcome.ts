import { type AppError, toAppError, type Warning } from '../../base/errors.ts';
import type { Conversation } from '../../model/records.ts';
import { failsEverywhere } from '../../service/advice.ts';

/** What kept a run from being whole. */
export class Outcome {
  readonly failed = new Map<string, { conversation: Conversation; error: AppError | Warning }>();
  /** What ended the run early. */
  error: AppError | undefined;

  /** A warning gives way to an error. */
  fail(conversation: Conversation, error: AppError | Warning): void {
    if (this.failed.get(conversation.conversationId)?.error instanceof Error) return;
    this.failed.set(conversation.conversationId, { conversation, error });
  }

  /** For what was thrown during the work on one conversation. */
  note(conversation: Conversation, error: unknown): void {
    if (failsEverywhere(error)) this.error ??= toAppError(error);
    else this.fail(conversation, toAppError(error));
  }

  /** Does the work on one conversation, unless the run has ended. One that fails does not stop the others. */
  async attempt(conversation: Conversation, work: () => Promise<void>): Promise<void> {
    if (this.error) return;
    try {
      await work();
    } catch (error) {
      this.note(conversation, error);
    }
  }
}
