import { AppError } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import type { MarkResult } from '../../chat/marks/marks.ts';

export function markError({ failed, error }: MarkResult): AppError | undefined {
  if (failed.length === 0) return error;
  const lines = failed.map(({ id, reason }) => `  ${id}${reason === error?.message ? '' : `: ${reason}`}`);
  return new AppError(
    error?.kind ?? 'failure',
    error?.message ?? `${count(failed.length, 'item')} could not be marked.`,
    [error?.fix ?? 'Check that you are still a member of those conversations.', 'Not marked:', ...lines].join('\n'),
    error,
  );
}
