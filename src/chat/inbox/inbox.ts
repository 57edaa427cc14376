import type { InboxSummary, Message, ShownMessage } from '../../model/records.ts';
import { parseTime } from '../../model/time-input.ts';
import type { Page } from '../../model/tools.ts';
import type { ListOptions } from '../../paging/listing.ts';
import { listingOf } from '../../paging/paginate.ts';
import { idDigest, resume, resumeToken } from '../../paging/token.ts';
import { MESSAGE_FACTS } from '../../service/history.ts';
import { FactStore } from '../../store/facts.ts';
import type { ChatContext } from '../context.ts';
import { finishEarlierMarking } from '../marks/restore.ts';
import { resolveAll } from '../names/places.ts';
import { inboxSettings } from '../recent/settings.ts';
import type { Backlog } from '../unread/backlog.ts';
import { findMeWithSecondLook } from '../unread/second-look.ts';
import { MOST_COUNTED, Survey } from '../unread/survey.ts';

import { type PageToMark, pageToMark } from './page-to-mark.ts';
import { summaryOf } from './summary.ts';
import { unfinishedMarking } from './unfinished.ts';
import { UnreadList } from './unread-list.ts';

export interface InboxOptions extends ListOptions {
  wheres: string[];
  types: string[];
  /** How far back to look for what search cannot see. */
  since?: string;
  /** Prepares for `markShown`: whatever could be marked is read, to show what search left out. */
  toMark?: boolean;
}

export interface Inbox {
  shown: Page<ShownMessage>;
  summary: InboxSummary;
  /** What cut a search or a reading short. */
  failure?: unknown;
  /** With `toMark`: what may be unread under the marks that were read. */
  backlogs: Backlog[];
}

/** The text of a message is fetched only to be shown, and that may show it to be deleted. */
async function withText(survey: Survey, list: UnreadList, firstPage: () => Message[]): Promise<Message[]> {
  for (;;) {
    const page = firstPage();
    const gone = await survey.recent.fetchText(page).catch(survey.noteFailure);
    if (!gone?.length) return page.flatMap((message) => survey.recent.wholeOf(message) ?? []);
    list.remove(gone);
  }
}

async function surveyFor(chat: ChatContext, store: FactStore, options: InboxOptions, most: number): Promise<Survey> {
  const { wheres, types, pageSize, toMark } = options;
  if (toMark) chat.policy?.check('write');
  const since = options.since === undefined ? undefined : await parseTime(options.since, 'since', chat.clock.now());
  const [places, settings] = await Promise.all([resolveAll(chat, wheres, 'read'), inboxSettings(chat)]);
  if (toMark && !chat.isDryRun) {
    await findMeWithSecondLook(chat);
    await finishEarlierMarking(chat);
  }
  const scope = { places, types, since, most, pageSize, settings, isForMarking: toMark, findsMentions: true };
  const survey = new Survey(chat, store, { ...scope, isForCounting: Boolean(options.counting) });
  await survey.run();
  if (places.length > 0 && survey.hasSearched && !survey.isCut) await survey.readBack().catch(survey.noteFailure);
  return survey;
}

async function inboxFrom(chat: ChatContext, store: FactStore, options: InboxOptions): Promise<Inbox> {
  const { directory } = chat;
  const { limit, pageToken, toMark } = options;
  const forTokens = listingOf<Message>([], MESSAGE_FACTS.idOf, ['inbox', ...options.wheres, ...options.types]);
  const given = new Set(pageToken ? resume(forTokens, pageToken).given : []);
  const survey = await surveyFor(chat, store, options, Math.max(MOST_COUNTED, given.size + limit));

  // Their senders name the direct messages, and the kinds of conversation decide the order.
  await directory.addNames(survey.searched);
  const isWanted = (message: Message): boolean => !survey.tags.isPutOff(message);
  const { items } = survey;
  const list = new UnreadList(directory.book, items.filter(isWanted), survey);
  const isGiven = (message: Message): boolean => given.size > 0 && given.has(idDigest(message.messageId));
  const toShow = (): Message[] => list.inOrderFor(limit).filter((message) => !isGiven(message));
  const firstPage = (): Message[] => toShow().slice(0, limit);
  // After a failed search, the first unread message of a conversation is not known.
  const marking: PageToMark | undefined =
    toMark && survey.hasSearched
      ? await pageToMark(chat, store, survey, { list, limit, firstPage }, isWanted)
      : undefined;
  const page = await withText(survey, list, marking ? () => list.among(marking.page) : firstPage);

  const { all } = list;
  const listed = new Set(all.map(({ messageId }) => messageId));
  const whyIncomplete = survey.whyIncomplete ?? unfinishedMarking(chat, survey.places);
  const isComplete = !survey.isCut && !survey.failure && !whyIncomplete;
  const putOff = items.filter((message) => !isWanted(message) && !listed.has(message.messageId)).length;
  const others = survey.others.filter((message) => isWanted(message) && !listed.has(message.messageId));
  const behind = (): string[] => [...all.filter(isGiven), ...page].map((message) => idDigest(message.messageId));
  const hasMore = page.length < toShow().length || survey.isCut;
  return {
    summary: summaryOf(
      { list, others, page, putOff, isComplete, hasLimit: limit !== Number.POSITIVE_INFINITY },
      directory.book,
    ),
    shown: {
      records: (await directory.addNames(page)).map((one) => ({ ...one, mentionsMe: survey.isMention(one) })),
      next: hasMore ? resumeToken(forTokens, { positions: [{}], given: behind() }) : undefined,
      whyIncomplete,
      omits: survey.omits,
    },
    failure: survey.failure,
    backlogs: marking?.backlogs ?? [],
  };
}

/** Counts what is unread, or may be and matters, and shows up to the limit. */
export function loadInbox(chat: ChatContext, options: InboxOptions): Promise<Inbox> {
  return FactStore.during(chat, (store) => inboxFrom(chat, store, options));
}
