import type { Contents } from '../../archive/contents.ts';
import type { Scope } from '../../archive/format.ts';
import { AppError } from '../../base/errors.ts';
import { earliest, formatBound, type Instant, parseInstant } from '../../base/time.ts';
import { type Conversation, placeName } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import type { ChatContext } from '../context.ts';
import { resolvePlace } from '../names/places.ts';

/** What one command line asks for. */
export interface Request {
  chosen: string[];
  since?: Instant;
  everything?: boolean;
}

export function widest(a: Instant | undefined, b: Instant | undefined): Instant | undefined {
  return a === undefined || b === undefined ? undefined : earliest(a, b);
}

/** The IDs of the conversations that the user named. */
export async function resolveChosen(
  chat: ChatContext,
  wheres: string[],
  listed: Page<Conversation>,
): Promise<string[]> {
  const chosen = new Set<string>();
  for (const where of wheres) {
    const { conversationId, threadId } = await resolvePlace(chat, where, 'read');
    if (!listed.shortfall && !listed.records.some((conversation) => conversation.conversationId === conversationId))
      throw new AppError(
        'notFound',
        `You are not in ${conversationId}.`,
        '`chatmcp conversations` lists the ones that you are in.',
      );
    if (threadId)
      chat.notify(
        `That names a thread, but an export takes the whole conversation: ${placeName(conversationId, chat.directory.book)}.`,
      );
    chosen.add(conversationId);
  }
  return [...chosen];
}

/** For a folder that records no scope. Its states tell how far back it goes, but not whether others were left out. */
function impliedScope({ states }: Contents, { chosen, since }: Request): Scope {
  const starts = [...states.values()].map(({ copy }) => parseInstant(copy.since));
  const isChosen = chosen.length > 0 && [...states.keys()].every((id) => chosen.includes(id));
  return {
    conversations: isChosen ? chosen : undefined,
    since: formatBound(starts.length > 0 ? starts.reduce(widest) : since),
  };
}

/** A folder's scope after this run. It only ever widens. */
export function scopeAfter(contents: Contents, request: Request): Scope {
  if (request.everything) return {};
  const { conversations, since } = contents.manifest.scope ?? impliedScope(contents, request);
  return {
    conversations: conversations && [...new Set([...conversations, ...request.chosen])],
    since: request.since === undefined ? since : formatBound(widest(parseInstant(since), request.since)),
  };
}

/** The conversations with these IDs, or all. Where the list is cut, one that is not in it may still be there to read. */
export function selectConversations(
  listed: Page<Conversation>,
  ids: string[] | undefined,
  held: Conversation[],
): Page<Conversation> {
  if (!ids) return listed;
  const find = (among: Conversation[], id: string): Conversation | undefined =>
    among.find((one) => one.conversationId === id);
  const unlisted = (conversationId: string): Conversation[] =>
    listed.shortfall ? [{ ...find(held, conversationId), conversationId, lastActiveTimestamp: undefined }] : [];
  return { records: ids.flatMap((id) => find(listed.records, id) ?? unlisted(id)) };
}
