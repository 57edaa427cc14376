import { AppError, toAppError } from '../../base/errors.ts';
import { withoutEmpty } from '../../base/json.ts';
import { isMessage } from '../../model/record-shapes.ts';
import type { ShownMessage } from '../../model/records.ts';
import type { ToolCall } from '../../model/tools.ts';
import { unreadable } from '../../service/advice.ts';
import { mayHaveHappened } from '../../service/service.ts';
import type { ChatContext } from '../context.ts';
import { DryRunStop } from '../guard.ts';
import { notePost } from './recent-posts.ts';

/** `repeated` is set on one that an earlier run had posted. */
export type Posted = ShownMessage & { repeated?: true };

/** Where a text goes. If it `isThreaded` and has no thread, its first part begins one for the others. */
export interface Target {
  conversationId: string;
  threadId?: string;
  isThreaded: boolean;
}

/** Some parts of a text were posted, and then one failed. Running it again without --once would repeat them. */
export class PartlySent extends AppError {
  readonly posted: Posted[];
  /** The text from the part that failed on. It is ready to send as it is. */
  readonly rest: string;

  constructor(posted: Posted[], parts: string[], error: AppError) {
    const failed = posted.length + 1;
    const isUnknown = error.kind === 'unknownOutcome' || (error.kind === 'interrupted' && error.cause !== undefined);
    const done = posted.length === 1 ? 'Part 1' : `Parts 1 to ${posted.length}`;
    const later = failed < parts.length ? ', and nothing after it was tried' : '';
    super(
      error.kind === 'unknownOutcome' || error.kind === 'interrupted' ? error.kind : 'failure',
      `${done} of ${parts.length} ${posted.length === 1 ? 'was' : 'were'} posted. Part ${failed} ${isUnknown ? 'may have been' : 'was not'}${later}. ${error.message}`,
      [error.kind === 'temporary' ? [] : error.fix, 'Posted:', posted.map(({ url }) => `  ${url}`)]
        .flat()
        .filter(Boolean)
        .join('\n'),
      error,
    );
    this.posted = posted;
    this.rest = parts.slice(posted.length).join('\n');
  }
}

export function callToPost(conversationId: string, messageText: string, threadId?: string): ToolCall {
  return { name: 'send_message', arguments: withoutEmpty({ conversationId, messageText, threadId }) };
}

export async function post(chat: ChatContext, call: ToolCall): Promise<ShownMessage> {
  const { message } = (await chat.tools.call(call)).data;
  if (!isMessage(message)) throw mayHaveHappened(call, unreadable('it does not name the new message'), false);
  chat.directory.book.noteMe(message.sender);
  await notePost(chat, message);
  // No look-up here: nothing may delay or fail the report of a message that is already posted.
  return chat.directory.withKnownNames([message])[0] as ShownMessage;
}

/** Posts, in order, the parts that follow those which were posted `earlier`. It gives them all. */
export async function postParts(
  { conversationId, threadId, isThreaded }: Target,
  parts: string[],
  postOne: (call: ToolCall, index: number) => Promise<ShownMessage>,
  earlier: Posted[] = [],
): Promise<Posted[]> {
  const posted = [...earlier];
  const notMade: ToolCall[] = [];
  for (const part of parts.slice(earlier.length)) {
    const call = callToPost(conversationId, part, isThreaded ? (threadId ?? posted[0]?.threadId) : undefined);
    try {
      posted.push(await postOne(call, posted.length));
    } catch (error) {
      if (!(error instanceof DryRunStop))
        throw posted.length > 0 ? new PartlySent(posted, parts, toAppError(error)) : error;
      notMade.push(call);
    }
  }
  if (notMade.length > 0) throw new DryRunStop(notMade);
  return posted;
}
