import { AppError, hasKind } from '../../base/errors.ts';
import { formatInstant, SECOND_MS } from '../../base/time.ts';
import { placeId } from '../../model/links.ts';
import type { ChatContext } from '../context.ts';
import { Journal, type Mark } from './journal.ts';
import { mark, markUnreadCall } from './marks.ts';

const RESTORE_TRIES = 3;
const RESTORE_WAIT_MS = 5 * SECOND_MS;

/** Moves marks back, and throws the commands that would if it cannot. */
export async function restore(chat: ChatContext, journal: Journal, marks: Mark[]): Promise<void> {
  let left = marks;
  let cause: AppError | undefined;
  for (
    let tries = 0;
    left.length > 0 && tries < RESTORE_TRIES && (!cause || hasKind(cause, 'temporary', 'failure'));
    tries++
  ) {
    if (cause) await chat.clock.sleep(RESTORE_WAIT_MS, chat.signal);
    const errors = await Promise.all(
      left.map(async ({ place, from }) => (await mark(chat, [markUnreadCall(place, from)])).error),
    );
    const isDone = (index: number): boolean => !errors[index] || errors[index].kind === 'notFound';
    await journal.note(
      left.filter((_, index) => isDone(index)).map(({ place }) => ({ place, restoreFrom: undefined })),
    );
    cause = errors.find((_, index) => !isDone(index));
    left = left.filter((_, index) => !isDone(index));
  }
  if (!cause) return;
  const commands = left.map(
    ({ place, from }) => `  chatmcp mark unread ${placeId(place)} --since ${formatInstant(from)}`,
  );
  throw new AppError(
    cause.kind,
    `Messages may be marked read unseen in ${left.length === 1 ? 'a conversation or thread' : `${left.length} conversations or threads`}. ${cause.message}`,
    [
      'These commands mark them unread again. The next `chatmcp inbox --mark-read` on this machine will try to as well.',
      ...commands,
    ].join('\n'),
    cause,
  );
}

/** Deals with the marks that a run left too far forward when it was killed or lost the network. */
export function finishEarlierMarking(chat: ChatContext): Promise<void> {
  const journal = new Journal(chat);
  return restore(chat, journal, journal.unfinished);
}
