import { AppError, toAppError, usageError } from '../../base/errors.ts';
import { withoutEmpty } from '../../base/json.ts';
import { escapeRegExp } from '../../base/text.ts';
import type { Place } from '../../model/links.ts';
import { ME } from '../../model/people.ts';
import { isMessage } from '../../model/record-shapes.ts';
import { isDirectOrGroup, type ShownMessage } from '../../model/records.ts';
import type { ToolCall } from '../../model/tools.ts';
import { unreadable } from '../../service/advice.ts';
import { mayHaveHappened } from '../../service/service.ts';
import type { ChatContext } from '../context.ts';
import { DryRunStop } from '../guard.ts';
import { memberCalled } from '../names/mentions.ts';
import { findMe, personWithoutName } from '../names/people.ts';
import { resolvePlace } from '../names/places.ts';
import { type Content, compose } from './compose.ts';
import { notePosts } from './recent-posts.ts';
import { checkSize, LARGEST_MESSAGE } from './size.ts';
import { split } from './split.ts';

const MOST_MENTIONS = 10;

export interface Draft extends Content {
  where: string;
  mentions: string[];
  /** Mentions that stand in the text: each such text, as `@Ana Silva`, and the person whom it means. */
  inline?: ReadonlyMap<string, string>;
}

/** Some parts of a text were posted, and then one failed. Running it again would repeat them. */
export class PartlySent extends AppError {
  readonly posted: ShownMessage[];
  /** The text from the part that failed on. It is ready to send as it is. */
  readonly rest: string;

  constructor(posted: ShownMessage[], parts: string[], error: AppError) {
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

/** Resolves a place when it is first needed, so that a mistake in the rest of a draft costs no request. */
function placeFinder(chat: ChatContext, where: string): () => Promise<Place> {
  let place: Promise<Place> | undefined;
  return () => {
    place ??= resolvePlace(chat, where, 'write');
    return place;
  };
}

async function mentionTags(chat: ChatContext, typed: string[], findPlace: () => Promise<Place>): Promise<string[]> {
  if (typed.some((text) => /^(@|users\/)?all$/i.test(text))) {
    throw usageError(
      'Google does not allow a message sent through this service to mention everyone.',
      'Mention up to ten people, or post it in Chat itself.',
    );
  }
  const resolve = async (text: string): Promise<string> =>
    personWithoutName(chat, text) ?? memberCalled(chat, (await findPlace()).conversationId, text);
  const people = [...new Set(await Promise.all(typed.map(resolve)))];
  if (people.length > MOST_MENTIONS) {
    throw usageError(
      `That is ${people.length} mentions, and Google allows ten in a message at most.`,
      'Mention fewer people.',
    );
  }
  const me = people.includes(ME) ? await findMe(chat) : {};
  return people
    .map((person) => (person === ME ? (me.userId ?? me.email ?? ME) : person))
    .map((person) => `<chat-user data-${person.startsWith('users/') ? 'user' : 'email'}="${person}"/>`);
}

async function withInlineMentions(
  chat: ChatContext,
  text: string,
  inline: Draft['inline'],
  findPlace: () => Promise<Place>,
): Promise<string> {
  if (!inline?.size) return text;
  const names = [...inline.keys()].sort((a, b) => b.length - a.length).map(escapeRegExp);
  const pattern = new RegExp(`(?<![\\w.])(?:${names.join('|')})(?![\\w@])`, 'g');
  const people = [...new Set(text.match(pattern)?.flatMap((name) => inline.get(name) ?? []))];
  const tags = await mentionTags(chat, people, findPlace);
  return text.replace(pattern, (name) => tags[people.indexOf(inline.get(name) ?? '')] ?? name);
}

/** Only spaces have threads. A conversation of unknown kind is taken for one. */
async function hasThreads({ directory }: ChatContext, { conversationId, isDirect }: Place): Promise<boolean> {
  if (!isDirect) await directory.learnOf([conversationId], 'lookup');
  return !isDirect && !isDirectOrGroup(directory.book.conversation(conversationId).conversationType);
}

async function post(chat: ChatContext, call: ToolCall): Promise<ShownMessage> {
  const { message } = (await chat.tools.call(call)).data;
  if (!isMessage(message)) throw mayHaveHappened(call, unreadable('it does not name the new message'), false);
  // No look-up here: nothing may delay or fail the report of a message that is already posted.
  return chat.directory.withKnownNames([message])[0] as ShownMessage;
}

/** Fails as `send` would for these mentions and this place, so that nobody writes a text in vain. */
export async function checkRecipients(
  chat: ChatContext,
  { where, mentions }: Pick<Draft, 'where' | 'mentions'>,
): Promise<void> {
  chat.source.require('writing');
  const quiet = { ...chat, notify() {} };
  const findPlace = placeFinder(quiet, where);
  await mentionTags(quiet, mentions, findPlace);
  await findPlace();
}

/** The messages posted: one, unless the text was split. */
export async function send(chat: ChatContext, draft: Draft): Promise<[ShownMessage, ...ShownMessage[]]> {
  const findPlace = placeFinder(chat, draft.where);
  const body = await withInlineMentions(chat, compose(draft), draft.inline, findPlace);
  if (!draft.split) checkSize(body, ' with the spaces that keep its line breaks');
  const tags = await mentionTags(chat, draft.mentions, findPlace);
  // A fence, heading, quote or list has to keep the start of its line.
  const separator = /^([\s#>]|[-*+] |\d+[.)] |```|~~~)/.test(body) ? '\n\n' : ' ';
  const text = tags.length > 0 ? tags.join(' ') + separator + body : body;
  const parts = draft.split ? split(text, LARGEST_MESSAGE) : [text];
  for (const part of parts) checkSize(part);

  const place = await findPlace();
  const isThreaded = (place.threadId || parts.length > 1) && (await hasThreads(chat, place));
  const posted: ShownMessage[] = [];
  const notMade: ToolCall[] = [];
  for (const messageText of parts) {
    const threadId = isThreaded && (place.threadId ?? posted[0]?.threadId);
    const call = {
      name: 'send_message',
      arguments: withoutEmpty({ conversationId: place.conversationId, messageText, threadId }),
    };
    try {
      posted.push(await post(chat, call));
    } catch (error) {
      if (!(error instanceof DryRunStop))
        throw posted.length > 0 ? new PartlySent(posted, parts, toAppError(error)) : error;
      notMade.push(call);
    }
  }
  if (notMade.length > 0) throw new DryRunStop(notMade);
  await notePosts(chat, posted);
  return posted as [ShownMessage];
}
