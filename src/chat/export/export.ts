import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Contents } from '../../archive/contents.ts';
import { abandonDraft } from '../../archive/draft.ts';
import type { Scope } from '../../archive/format.ts';
import { deleteIndex } from '../../archive/index/database.ts';
import { type Damage, mend } from '../../archive/mend.ts';
import { checkFolder, ExportWriter } from '../../archive/writer.ts';
import { type AppError, asError, toAppError, usageError, type Warning } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import { formatInstant, fromMs, parseInstant } from '../../base/time.ts';
import type { Conversation } from '../../model/records.ts';
import { FRONT_PAGE, type OpenSiteWriter, SITE_FOLDER } from '../../model/site.ts';
import { parseRange } from '../../model/time-input.ts';
import type { ChatContext } from '../context.ts';
import { askWhoIAm } from '../names/people.ts';
import { Outcome } from './outcome.ts';
import { type Pruned, prune } from './prune.ts';
import { ExportReader } from './reader.ts';
import type { ExportProgress } from './run.ts';
import { checkPolicy, covers, narrowedByPolicy, resolveChosen, scopeAfter, selectConversations } from './scope.ts';
import { type TranscriptOptions, writeTranscripts } from './transcripts.ts';
import { update } from './update.ts';

export interface ExportOptions extends TranscriptOptions {
  /** Only these conversations. */
  wheres: string[];
  since?: string;
  /** Lifts the folder's scope. */
  everything?: boolean;
  refresh?: boolean;
  /** Deletes earlier wordings, and the messages that the service is confirmed to have no longer. */
  prune?: boolean;
  pageSize?: number;
  /** Writes the site. One that exists is kept up to date anyway. */
  site?: boolean;
  openSiteWriter: OpenSiteWriter;
  /** Gets the counters once, which then keep moving. */
  onStart?(progress: ExportProgress): void;
}

export interface ExportSummary extends Pruned {
  failed: { conversation: Conversation; error: AppError | Warning }[];
  /** What ended the run early, or left the list of conversations short. */
  error?: AppError;
  conversations: number;
  messages: number;
  fetched: number;
  updated: number;
  /** Of `messages`, those that the service no longer has. */
  removed: number;
  /** Of `messages`, those that have earlier wordings. */
  edited: number;
  /** The path of the site's front page, if there is a site. */
  site?: string;
}

function describeScope({ conversations, since }: Scope): string {
  return [conversations && count(conversations.length, 'conversation'), since && `messages since ${since}`]
    .filter(Boolean)
    .join(', and ');
}

function describeDamage(
  { path, conversationId: id, lost }: Damage,
  canRead: (id: string) => boolean,
  isChosen: (id: string) => boolean,
): string {
  const fault = `${path} was missing, cut short or damaged${lost ? `, and has lost ${count(lost, 'message')}` : ''}.`;
  if (!id) return `${fault} It is written anew.`;
  const when = isChosen(id) ? 'now' : 'by the next run without --in';
  const mending = canRead(id)
    ? `What Chat still has is fetched again ${when}.`
    : 'Chat no longer lists that conversation, so it cannot be fetched again.';
  return `${fault} ${mending} Anything unreadable is kept in a .damaged file in state/.`;
}

/** Where there is no address to compare, only the user's ID in Chat tells one account's export from another's. */
async function exportersId(chat: ChatContext, before: Contents | undefined): Promise<string | undefined> {
  const { book } = chat.directory;
  const { account, userId } = before?.manifest ?? { account: chat.identity.email };
  if (account || (before && !userId)) return chat.identity.userId;
  if (!book.me.userId || book.isMeAssumed)
    await askWhoIAm(chat, before ? 'lookup' : 'bestEffort').catch((error: unknown) => {
      if (before) throw error;
    });
  return book.isMeAssumed ? undefined : book.me.userId;
}

/**
 * Names the refresh that this run is part of, if any. Any other run ends a refresh that was cut short, since a later one
 * has to see what was edited in between.
 */
async function settleRefresh(chat: ChatContext, writer: ExportWriter, isWanted?: boolean): Promise<string | undefined> {
  const begun = writer.manifest.refresh;
  const refresh = isWanted ? (begun ?? formatInstant(fromMs(chat.clock.now()))) : undefined;
  if (refresh && begun) chat.notify(`Going on with the refresh that began at ${begun}.`);
  await writer.saveManifest({ refresh });
  for (const state of [...writer.states.values()]) {
    const { name, draft } = state;
    // A draft with no end is from an earlier release, which believed any reply.
    const canGoOn = draft?.until && draft.refresh === refresh && writer.reopenDraft(name, draft);
    if (draft && !canGoOn) await abandonDraft(writer, state);
  }
  return refresh;
}

/** Returns the path of its front page. To delete the site's folder is to want it no more. */
async function keepSite(
  chat: ChatContext,
  writer: ExportWriter,
  reader: ExportReader,
  { site: isWanted, openSiteWriter }: ExportOptions,
): Promise<string | undefined> {
  const site = join(writer.folder, SITE_FOLDER);
  const hasSite = isWanted || (writer.manifest.hasSite && existsSync(site)) || undefined;
  if (hasSite !== writer.manifest.hasSite) await writer.saveManifest({ hasSite });
  if (!hasSite) return undefined;
  const { writeSite } = await import('./site.ts');
  const senders = (await reader.messages()).senders();
  // The site reads the files itself, and can use the index's memory.
  reader.close();
  await writeSite(chat, writer, senders, openSiteWriter);
  return join(site, FRONT_PAGE);
}

export async function exportTo(chat: ChatContext, folder: string, options: ExportOptions): Promise<ExportSummary> {
  chat.source.require('exporting');
  if (!folder.trim()) throw usageError('No folder was given.', 'Give the path of a folder.');
  const asked = await parseRange(options, chat.clock.now());
  const isDemo = Boolean(chat.identity.isMadeUp);
  const before = checkFolder(folder, { email: chat.identity.email, isDemo });
  checkPolicy(chat, folder, before, options.everything);
  const [listed, userId] = await Promise.all([chat.directory.refresh(undefined), exportersId(chat, before)]);
  const listedAt = fromMs(chat.serverClock.reached());
  const isUnbounded = options.wheres.length === 0 && !before?.manifest.scope?.conversations;
  const chosen = isUnbounded ? narrowedByPolicy(chat, listed) : await resolveChosen(chat, options.wheres, listed);

  const writer = new ExportWriter(folder, { ...chat.identity, userId, isDemo });
  const reader = new ExportReader(writer, chat);
  try {
    const { manifest } = writer;
    const scope = scopeAfter(writer, { chosen, since: asked.since, everything: options.everything }, listed.records);
    if ((scope.conversations && chosen.length === 0) || (scope.since && !options.since))
      chat.notify(
        `${folder} is limited to ${describeScope(scope)}.${chat.policy?.rules.read ? '' : ' --everything lifts the limit.'}`,
      );
    // A run for some conversations of a wider folder says nothing about the list of the rest.
    const coversScope = covers(chosen, scope) || (manifest.listed && scope.conversations !== undefined);
    const isWider = scope.conversations?.length !== manifest.scope?.conversations?.length;
    await writer.saveManifest({ scope, listed: manifest.listed && !isWider });

    const isChosen = (id: string): boolean => chosen.length === 0 || chosen.includes(id);
    const canRead = (id: string): boolean =>
      Boolean(listed.whyIncomplete) || listed.records.some(({ conversationId }) => conversationId === id);
    const found = await reader.messages();
    const damaged = await mend(writer, (id) => found.tally(id), canRead);
    for (const damage of damaged) chat.notify(describeDamage(damage, canRead, isChosen));

    const ids = chosen.length > 0 ? chosen : scope.conversations;
    const selected = selectConversations(listed, ids, writer.conversations);
    const progress = { conversations: selected.records.length, done: 0, added: 0, updated: 0 };
    options.onStart?.(progress);
    const refresh = await settleRefresh(chat, writer, options.refresh);
    const since = asked.since ?? parseInstant(scope.since);
    const outcome = new Outcome();
    // It is saved only once the conversations are.
    if (coversScope) manifest.listed = !selected.whyIncomplete;
    const run = { chat, writer, reader, listedAt, since, refresh, pageSize: options.pageSize, progress, outcome };
    await update(run, selected.records, covers(chosen, scope)).catch((error: unknown) => {
      outcome.error ??= toAppError(error);
    });

    let pruned: Pruned = { pruned: 0, prunedEdits: 0, unconfirmed: 0 };
    let site: string | undefined;
    if (!chat.signal.aborted) {
      if (options.prune) {
        // An index that is open cannot be deleted on every system.
        reader.close();
        const states = [...writer.states.values()].filter(({ conversationId }) => isChosen(conversationId));
        pruned = await prune(chat, writer, { states, listed: selected.records, justMended: damaged }, outcome);
        if ((await reader.messages()).mayHoldOldWords) {
          reader.close();
          deleteIndex(folder);
        }
      }
      if (refresh && !outcome.error) await writer.saveManifest({ refresh: undefined });
      const wanted = new Set(selected.records.map(({ conversationId }) => conversationId));
      await writeTranscripts(chat, writer, await reader.archive(), wanted, options);
      site = await keepSite(chat, writer, reader, options);
    }
    const total = (key: 'count' | 'removed' | 'edited'): number =>
      [...writer.states.values()].reduce((sum, { copy }) => sum + (copy[key] ?? 0), 0);
    return {
      conversations: writer.states.size,
      messages: total('count'),
      removed: total('removed'),
      edited: total('edited'),
      fetched: progress.added,
      updated: progress.updated,
      ...pruned,
      site,
      failed: [...outcome.failed.values()],
      error: outcome.error ?? (selected.whyIncomplete && asError(selected.whyIncomplete)),
    };
  } finally {
    reader.close();
    writer.close();
  }
}
