import { withoutEmpty } from '../base/json.ts';
import { usageProblem } from '../base/problem.ts';
import { isMessage } from '../base/record-shapes.ts';
import type { ShownMessage } from '../base/records.ts';
import { grouped } from '../base/text.ts';
import type { ToolCall } from '../base/tools.ts';
import { unreadable } from './advice.ts';
import type { Chat } from './chat.ts';
import { findMe, ME, resolvePerson } from './names/people.ts';
import { resolvePlace } from './names/places.ts';
import { mayHaveHappened } from './service.ts';

const LARGEST_MESSAGE = 32_000;
/** A backslash would show inside code, and the service might not honour it. An invisible joiner breaks the tag anywhere. */
const BROKEN_TAG = '<\u2060';

export interface Draft {
  where: string;
  text: string;
  mentions: string[];
  raw?: boolean;
}

export function checkSize(messageText: string): void {
  const bytes = Buffer.byteLength(messageText);
  if (bytes <= LARGEST_MESSAGE) return;
  throw usageProblem(
    `The message is ${grouped(bytes)} bytes, and Chat takes 32,000 at most.`,
    'Shorten it, or send it in parts.',
  );
}

async function mentionOf(chat: Chat, typed: string): Promise<string> {
  let person = /^@?all$/i.test(typed) ? 'users/all' : resolvePerson(chat, typed);
  if (person === ME) {
    const me = await findMe(chat);
    person = me.userId ?? me.email ?? ME;
  }
  return `<chat-user data-${person.startsWith('users/') ? 'user' : 'email'}="${person}"/>`;
}

export async function sendCall(chat: Chat, { where, text, mentions, raw }: Draft): Promise<ToolCall> {
  if (!text.trim())
    throw usageProblem('The message is empty.', 'Give its text as arguments, with --file, or on standard input.');
  const body = raw ? text : text.replace(/<(?=\s{0,20}(chat-user|users\/))/gi, BROKEN_TAG);
  checkSize(body);

  const tags = await Promise.all(mentions.map((typed) => mentionOf(chat, typed)));
  // A fence, heading, quote or list has to keep the start of its line.
  const separator = /^([\s#>]|[-*+] |\d+[.)] |```|~~~)/.test(body) ? '\n\n' : ' ';
  const messageText = tags.length > 0 ? tags.join(' ') + separator + body : body;
  checkSize(messageText);

  const { conversationId, threadId } = await resolvePlace(chat, where, 'write');
  return { name: 'send_message', arguments: withoutEmpty({ conversationId, messageText, threadId }) };
}

export async function send(chat: Chat, call: ToolCall): Promise<ShownMessage> {
  const { message } = (await chat.tools.call(call)).data;
  if (!isMessage(message)) throw mayHaveHappened(call, unreadable('it does not name the new message'), false);
  // No look-up here: nothing may delay or fail the report of a message that is already posted.
  return chat.directory.withKnownNames([message])[0] as ShownMessage;
}
