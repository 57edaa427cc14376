import { usageError } from '../../base/errors.ts';
import { type Place, parsePlace } from '../../model/links.ts';
import { APPS, ME } from '../../model/people.ts';
import { isDirect, type Message, type ShownMessage, timeOf } from '../../model/records.ts';
import { findMessage } from '../../service/history.ts';
import { Position } from '../../sync/position.ts';
import type { ChatContext } from '../context.ts';
import { memberCalled } from '../names/mentions.ts';
import { personWithoutName } from '../names/people.ts';
import { hasThreads } from '../names/places.ts';
import type { Posted } from '../send/post.ts';
import { type Draft, placeFinder, send } from '../send/send.ts';
import { Feed } from '../watch/feed.ts';
import { follow } from '../watch/follow.ts';
import { Answers, type Asked } from './answers.ts';
import { choiceReader } from './choices.ts';

const ANYONE = 'anyone';

export interface AskOptions {
  choices: string[];
  /** Whose answer counts: people as they were typed, or "anyone". In a direct message there need be none. */
  from: string[];
  forMs: number;
  intervalMs?: number;
}

export interface Answer {
  message: ShownMessage;
  choice: string;
}

/** A question that is in Chat. */
export interface Question {
  message: Posted;
  /** Neither in a thread nor in a direct message, so an answer has to quote it. */
  needsQuote: boolean;
  /** Waits for it. Undefined if the time runs out. */
  answer(): Promise<Answer | undefined>;
}

/** Undefined for anyone. A name is looked up among the members, as whose word counts must not depend on the cache. */
async function whoIsAsked(
  chat: ChatContext,
  { conversationId }: Place,
  typed: string[],
): Promise<string[] | undefined> {
  if (typed.length === 0 || typed.some((text) => text.toLowerCase() === ANYONE)) return undefined;
  const refusal = usageError('Only another person can answer: not you, and no app.', 'Give their address in --from.');
  if (typed.some((text) => text.toLowerCase() === APPS)) throw refusal;
  const people = await Promise.all(
    typed.map((text) => personWithoutName(chat, text) ?? memberCalled(chat, conversationId, text)),
  );
  if (people.every((person) => person === ME || chat.directory.book.isMe({ userId: person }))) throw refusal;
  return people.filter((person) => person !== ME);
}

/** The whole conversation is read, since an answer that quotes the question may begin a thread of its own. */
async function waitForAnswer(chat: ChatContext, asked: Asked, options: AskOptions): Promise<Answer | undefined> {
  const { question, conversationId, choiceOf } = asked;
  const { forMs, intervalMs } = options;
  const answers = new Answers(chat, asked);
  const feed = new Feed(chat, new Position(timeOf(question)), { places: [{ conversationId }] });
  const followed = { feed, keep: (messages: Message[]) => answers.among(messages) };
  for await (const { records } of follow(chat, async () => followed, {
    limit: 1,
    forMs,
    intervalMs,
    expectsNews: true,
  })) {
    const [message] = chat.directory.withKnownNames(records);
    if (message) return { message, choice: choiceOf(message) as string };
  }
  return undefined;
}

/** Posts a question, or under `once` finds it. Whatever would keep an answer from counting is refused before that. */
export async function ask(chat: ChatContext, draft: Draft, options: AskOptions): Promise<Question> {
  const { choices, from, forMs } = options;
  const choiceOf = choiceReader(choices);
  chat.source.require('writing');
  const findPlace = placeFinder(chat, draft.where);
  const place = await findPlace();
  const { conversationId } = place;
  chat.policy?.check('read', conversationId);
  // Whose word counts depends on the kind of conversation, so a link is not believed on that.
  const isThreaded = await hasThreads(chat, { conversationId });
  const isOneToOne = isDirect(chat.directory.book.conversation(conversationId));
  if (!isOneToOne && from.length === 0) {
    throw usageError(
      'Outside a direct message, `ask` has to know whose answer counts.',
      'Add --from PERSON, or --from anyone.',
    );
  }
  const people = await whoIsAsked(chat, place, from);

  const [message] = (await send(chat, { ...draft, onceWithinMs: forMs }, findPlace)) as [Posted];
  // Without its time, an earlier message could pass for the answer.
  const question = message.createTime ? message : await findMessage(chat, parsePlace(message.messageId) ?? place);
  const asked = { question, conversationId, isDirect: isOneToOne, people, choices, choiceOf };
  return { message, needsQuote: !isThreaded && !isOneToOne, answer: () => waitForAnswer(chat, asked, options) };
}
