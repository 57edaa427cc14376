import type { Contents } from '../../archive/contents.ts';
import type { Scope } from '../../archive/format.ts';
import { AppError } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import { earliest, formatBound, type Instant, parseInstant } from '../../base/time.ts';
import { type Conversation, isDirectOrGroup, placeName } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { activityOf } from '../../sync/activity.ts';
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
    if (!listed.whyIncomplete && !listed.records.some((conversation) => conversation.conversationId === conversationId))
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

/** A run that may read only some conversations would take the folder's others for ones that the user has left. */
export function checkPolicy({ policy }: ChatContext, folder: string, before?: Contents, everything?: boolean): void {
  if (!policy?.rules.read) return;
  if (everything) throw policy.refusal('exporting everything');
  const held = [...(before?.states.keys() ?? []), ...(before?.conversations ?? []).map((one) => one.conversationId)];
  if (!held.every(policy.mayRead)) throw policy.refusal(`reading all that ${folder} holds. Use another folder`);
}

/** Under a policy, "all" is a narrowed export like any other, so that the folder never passes for whole. */
export function narrowedByPolicy({ policy, notify }: ChatContext, listed: Page<Conversation>): string[] {
  if (!policy?.rules.read) return [];
  if (listed.records.length === 0) throw policy.refusal('reading any conversation that you are in');
  notify(`The policy limits this export to ${count(listed.records.length, 'conversation')}.`);
  return listed.records.map(({ conversationId }) => conversationId);
}

/** Whether a folder lacks conversations that a run for all of them would have taken. A space may have been joined since. */
function looksNarrowed({ manifest, conversations }: Contents, listed: Conversation[]): boolean {
  const held = new Set(conversations.map(({ conversationId }) => conversationId));
  const checkedTo = parseInstant(manifest.checkedTo) ?? 0n;
  const missing = listed.filter(({ conversationId }) => !held.has(conversationId));
  const older = missing.filter((one) => (activityOf(one) ?? checkedTo + 1n) <= checkedTo);
  return (
    manifest.listed &&
    older.some(({ conversationType }) => isDirectOrGroup(conversationType) || missing.length >= held.size)
  );
}

/** For a folder that records no scope: a new one, or one from 0.1.0. */
function impliedScope(contents: Contents, { chosen, since }: Request, listed: Conversation[]): Scope {
  const held = contents.conversations.map(({ conversationId }) => conversationId);
  const starts = [...contents.states.values()].map(({ copy }) => parseInstant(copy.since));
  const isNarrowed = (chosen.length > 0 && held.every((id) => chosen.includes(id))) || looksNarrowed(contents, listed);
  return {
    conversations: isNarrowed ? held : undefined,
    since: formatBound(starts.length > 0 ? starts.reduce(widest) : since),
  };
}

/** Whether a run for these conversations, or for all if there are none, takes in the whole scope. */
export function covers(chosen: string[], { conversations }: Scope): boolean {
  return chosen.length === 0 || conversations?.length === chosen.length;
}

/** A folder's scope after this run. It only ever widens. */
export function scopeAfter(contents: Contents, request: Request, listed: Conversation[]): Scope {
  if (request.everything) return {};
  const before = contents.manifest.scope ?? impliedScope(contents, request, listed);
  const scope = {
    ...before,
    conversations: before.conversations && [...new Set([...before.conversations, ...request.chosen])],
  };
  if (request.since === undefined || !covers(request.chosen, scope)) return scope;
  return { ...scope, since: formatBound(widest(parseInstant(scope.since), request.since)) };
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
    listed.whyIncomplete ? [{ ...find(held, conversationId), conversationId, lastActiveTimestamp: undefined }] : [];
  return { records: ids.flatMap((id) => find(listed.records, id) ?? unlisted(id)) };
}
