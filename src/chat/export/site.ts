import { conversationAsOf } from '../../archive/as-of.ts';
import { type ConversationState, pathsOf } from '../../archive/format.ts';
import { MessageFile } from '../../archive/message-file.ts';
import {
  isAsRecorded,
  readRecord,
  type SiteRecord,
  saveFiles,
  saveFront,
  saveRecord,
  stampAt,
} from '../../archive/site/files.ts';
import { LineTable } from '../../archive/site/lines.ts';
import { planOf } from '../../archive/site/plan.ts';
import type { ExportWriter } from '../../archive/writer.ts';
import { count } from '../../base/text.ts';
import { formatBound } from '../../base/time.ts';
import { type Conversation, placeName, type User } from '../../model/records.ts';
import type { OpenSiteWriter, SiteFront, SiteLabels, SitePlace, SiteWriter } from '../../model/site.ts';
import type { Identity } from '../../model/tools.ts';
import type { ChatContext } from '../context.ts';
import { NameBook } from '../directory/book.ts';
import { basisOf, filesOf, searchFilesOf, writersOf } from './site-pages.ts';

// For each conversation whose file has changed, the table of its lines is updated, the pages are planned from that table
// alone, and only those that differ are written. Every file that shows words of a message also holds its anchor, and
// --prune deletes those files first, so a run that dies leaves nothing behind.

interface SiteRun {
  chat: ChatContext;
  writer: ExportWriter;
  site: SiteWriter;
  owner: Identity;
  /** The IDs whose names `site` has asked for in vain. */
  unnamed: Set<string>;
}

/** A chat with no name goes by those who wrote in it, whatever the cache holds, so that its pages stay as they are. */
function namingOf({ chat, owner }: SiteRun, conversation: Conversation, writers: User[]): [string, others: User[]] {
  const { conversationId, displayName } = conversation;
  if (displayName) return [displayName, []];
  const book = new NameBook({ createdAt: 0, conversations: [], people: [] }, owner);
  book.noteConversations([conversation]);
  for (const user of writers) book.notePerson(user, conversationId);
  const others = writers.filter((user) => !book.isMe(user));
  const isKnownByMembers = others.length === 0 && chat.directory.book.knows(conversationId);
  return [placeName(conversationId, isKnownByMembers ? chat.directory.book : book), others];
}

/** Brings a conversation's folder up to date. Where its messages are as they were, that reads none of them. */
async function updateFolder(run: SiteRun, state: ConversationState, conversation: Conversation): Promise<SiteRecord> {
  const { chat, writer, site, unnamed } = run;
  const { conversationId, name, copy } = state;
  const { displayName, conversationType } = conversation;
  const facts = {
    conversationId,
    conversationType,
    folder: name,
    since: copy.since,
    isUnfinished: copy.missing.length > 0 || writer.manifest.unfinished.includes(conversationId),
    hasWithheld: Boolean(copy.withheld),
  };
  const file = new MessageFile(pathsOf(writer.folder, name).copy);
  const basis = basisOf(site.edition, facts, displayName, stampAt(file.path));
  const before = readRecord(writer.folder, name, (userId) => chat.directory.book.person(userId));
  if (before?.basis === basis && isAsRecorded(writer.folder, name, before)) return before;

  try {
    const table = LineTable.update(file, copy.count, writer.pathsToWrite(name).siteLines);
    const plan = planOf(table);
    const writers = writersOf(table, plan);
    const [title, people] = namingOf(run, conversation, writers);
    const place: SitePlace = { ...facts, title };
    const wanted = filesOf(site, place, table, plan, writers);
    const files = await saveFiles(writer, name, { wanted, before, unnamed }, chat.signal);
    const ends = [plan.inOrder.find((row) => table.ms(row) !== 0), plan.inOrder.at(-1)];
    const [oldestMs, newestMs] = ends.map((row) => (row === undefined ? row : table.ms(row)));
    const entry = { place, count: table.count, oldestMs, newestMs, people, searchFiles: searchFilesOf(table, plan) };
    const record = { basis, entry, files };
    await saveRecord(writer, name, record);
    return record;
  } finally {
    file.close();
  }
}

/** Writes whatever is missing or out of date. `senders` are all who wrote in the backup. */
export async function writeSite(
  chat: ChatContext,
  writer: ExportWriter,
  senders: User[],
  openSiteWriter: OpenSiteWriter,
): Promise<void> {
  const { manifest, states } = writer;
  const { book } = chat.directory;
  for (const sender of senders) book.notePerson(sender);
  const owner = { email: manifest.account, userId: manifest.userId, isMadeUp: chat.identity.isMadeUp };
  owner.email ??= senders.find(({ userId }) => userId && userId === owner.userId)?.email;
  const unnamed = new Set<string>();
  const labels: SiteLabels = {
    conversation: (conversationId) => book.conversation(conversationId),
    person(userId) {
      const name = book.person(userId);
      if (!name) unnamed.add(userId);
      return name;
    },
  };
  const run = { chat, writer, owner, unnamed, site: await openSiteWriter(owner, labels) };
  const conversations = new Map(writer.conversations.map((one) => [one.conversationId, one]));
  const entries: SiteFront['entries'] = [];

  async function updateFolders(): Promise<void> {
    for (const [conversationId, state] of states) {
      const { entry } = await updateFolder(run, state, conversations.get(conversationId) ?? { conversationId });
      entries.push({ ...entry, asOf: formatBound(conversationAsOf(writer, conversationId)) });
    }
  }
  const work = updateFolders();
  chat.onWork(work, () => `Writing the site: ${entries.length} of ${count(states.size, 'conversation')}`);
  await work;

  const isUnfinished = !manifest.listed || manifest.unfinished.some((id) => !states.has(id));
  const isNarrowed = Boolean(manifest.scope?.conversations);
  await saveFront(writer, run.site.front({ entries, asOf: manifest.asOf, isNarrowed, isUnfinished }));
}
