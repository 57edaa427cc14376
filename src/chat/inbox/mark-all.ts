import { groupBy } from '../../base/collections.ts';
import { asError, usageError } from '../../base/errors.ts';
import { conversationOf } from '../../model/links.ts';
import { outlineOf } from '../../model/message-facts.ts';
import { type Conversation, isDirectOrGroup, type Keep, type Message, timeOf } from '../../model/records.ts';
import { STORE_DELAY } from '../../service/history.ts';
import { FactStore } from '../../store/facts.ts';
import { markIdOf, markPlaceOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { finishEarlierMarking } from '../marks/restore.ts';
import { inboxSettings } from '../recent/settings.ts';
import type { Backlog } from '../unread/backlog.ts';
import { findMeWithSecondLook } from '../unread/second-look.ts';
import type { Survey } from '../unread/survey.ts';
import { markShown } from './clear.ts';
import { type MarkedRead, markWhole, notRead, shortfallOf, surveyed } from './mark-read.ts';

export interface MarkAllOptions {
  types: string[];
  keep: Keep[];
  /** The IDs of messages that the user has dealt with, which `keep` does not hold back. */
  seen?: ReadonlySet<string>;
}

function backlogOf(messages: [Message, ...Message[]], { startedAt }: Survey): Backlog {
  return {
    place: markPlaceOf(messages[0]),
    messages,
    // The mark has to move in Chat, even if that makes a kept message unread which had been read there.
    unreadFrom: timeOf(messages[0]),
    // The user has asked to clear whatever lies before these, seen or not.
    isWhole: true,
    unsettledFrom: startedAt - STORE_DELAY,
  };
}

/** A mark is one point in time, so whatever follows a kept message under its mark is kept too. */
async function markAllBut(chat: ChatContext, survey: Survey, { keep, seen }: MarkAllOptions): Promise<MarkedRead> {
  function isKept(message: Message): boolean {
    const id = conversationOf(message);
    if (seen?.has(message.messageId)) return false;
    const wasRead = survey.covers(id) && !survey.recent.isShort(id);
    if (keep.includes('mentions') && (survey.isMention(message) || !wasRead)) return true;
    if (keep.includes('pinned') && survey.pinned.has(id)) return true;
    return keep.includes('dms') && isDirectOrGroup(chat.directory.book.conversation(id).conversationType);
  }
  const unread = notRead(survey);
  const { messages, ...result } = await markShown(chat, {
    command: `mark read --all --keep ${keep.join(',')}`,
    backlogs: [...groupBy(unread, markIdOf).values()].map((some) => backlogOf(some, survey)),
    shown: unread.filter((message) => !isKept(message)),
    trustsActivity: true,
  });
  return {
    ...result,
    error: result.error ?? shortfallOf(survey, 'Conversations that could not be read for mentions were not marked.'),
    messages,
    mentions: messages.filter(survey.isMention).length,
    kept: unread.length - messages.length,
  };
}

/** Something may be unread from before the period, and marking a conversation costs a tenth of a request. */
function markEverything(chat: ChatContext, survey: Survey, listed: Conversation[]): Promise<MarkedRead> {
  const ids = new Set([...listed.map((one) => one.conversationId), ...survey.searched.map(conversationOf)]);
  return markWhole(
    chat,
    'mark read --all',
    [...ids].map((conversationId) => ({ conversationId })),
    survey,
  );
}

export async function markAllRead(chat: ChatContext, options: MarkAllOptions): Promise<MarkedRead> {
  const { types, keep } = options;
  chat.policy?.check('write');
  chat.source.require('writing');
  const [{ records, whyIncomplete }, settings] = await Promise.all([
    chat.directory.refresh('lookup'),
    inboxSettings(chat),
  ]);
  if (keep.includes('pinned') && !(settings.hasAllPinned && settings.pinned.size > 0))
    throw usageError('Nothing was marked, as it is not known what is pinned.', 'Check [inbox] pinned in config.toml.');
  if (keep.length > 0 && !chat.isDryRun) {
    await findMeWithSecondLook(chat);
    await finishEarlierMarking(chat);
  }

  return FactStore.during(chat, async (store) => {
    const survey = await surveyed(chat, store, { places: [], types, settings });
    if (!survey.hasSearched) throw shortfallOf(survey, 'Nothing was marked, as it is not known what is unread.');
    await survey.widen((message) => chat.directory.book.mentionsMe(outlineOf(message)));
    if (keep.length > 0) return markAllBut(chat, survey, options);

    const listed = records.filter(
      ({ conversationType }) => types.length === 0 || types.includes(String(conversationType)),
    );
    const result = await markEverything(chat, survey, listed);
    return { ...result, error: result.error ?? (whyIncomplete && asError(whyIncomplete)) };
  });
}
