import { usageError } from '../../base/errors.ts';
import { escapeRegExp } from '../../base/text.ts';
import type { Place } from '../../model/links.ts';
import { ME } from '../../model/people.ts';
import type { ChatContext } from '../context.ts';
import { memberCalled } from '../names/mentions.ts';
import { findMe, personWithoutName } from '../names/people.ts';
import { hasThreads, resolvePlace } from '../names/places.ts';
import { type Content, compose } from './compose.ts';
import { type Posted, post, postParts } from './post.ts';
import type { Repeatable } from './repeatable.ts';
import { checkSize, LARGEST_MESSAGE } from './size.ts';
import { split } from './split.ts';

const MOST_MENTIONS = 10;

export interface Draft extends Content, Omit<Repeatable, 'title'> {
  where: string;
  mentions: string[];
  /** The title of the thread to answer in, which is begun if there is none. */
  thread?: string;
  /** Mentions that stand in the text: each such text, as `@Ana Silva`, and the person whom it means. */
  inline?: ReadonlyMap<string, string>;
}

/** Resolves a place when it is first needed, so that a mistake in the rest of a draft costs no request. */
export function placeFinder(chat: ChatContext, where: string): () => Promise<Place> {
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
  typed: Draft['inline'],
  findPlace: () => Promise<Place>,
): Promise<string> {
  if (!typed?.size) return text;
  // The text has been escaped, and so have the names in it.
  const inline = new Map([...typed].map(([name, person]) => [compose({ text: name }), person]));
  const names = [...inline.keys()].sort((a, b) => b.length - a.length).map(escapeRegExp);
  const pattern = new RegExp(`(?<![\\w.])(?:${names.join('|')})(?![\\w@])`, 'g');
  const people = [...new Set(text.match(pattern)?.flatMap((name) => inline.get(name) ?? []))];
  const tags = await mentionTags(chat, people, findPlace);
  return text.replace(pattern, (name) => tags[people.indexOf(inline.get(name) ?? '')] ?? name);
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
export async function send(
  chat: ChatContext,
  draft: Draft,
  findPlace = placeFinder(chat, draft.where),
): Promise<Posted[]> {
  const title = draft.thread === undefined ? undefined : compose({ text: draft.thread });
  const body = await withInlineMentions(chat, compose(draft), draft.inline, findPlace);
  if (!draft.split) checkSize(body, ' with its escapes and the spaces that keep its line breaks');
  const tags = await mentionTags(chat, draft.mentions, findPlace);
  // A fence, heading, quote, list or indent has to keep the start of its line.
  const separator = /^([\s#>]|[-*+] |\d+[.)] |```|~~~|&#)/.test(body) ? '\n\n' : ' ';
  const text = tags.length > 0 ? tags.join(' ') + separator + body : body;
  const parts = draft.split ? split(text, LARGEST_MESSAGE) : [text];
  for (const part of parts) checkSize(part);

  const place = await findPlace();
  if (title !== undefined || draft.once)
    return (await import('./repeatable.ts')).sendRepeatably(chat, place, parts, { ...draft, title });
  const mayNeedThread = place.threadId !== undefined || parts.length > 1;
  const isThreaded = mayNeedThread && (await hasThreads(chat, place).catch(() => true));
  return postParts({ ...place, isThreaded }, parts, (call) => post(chat, call));
}
