import { usageError } from '../base/errors.ts';
import { withoutEmpty } from '../base/json.ts';
import { grouped } from '../base/text.ts';
import { isMessage } from '../model/record-shapes.ts';
import type { ShownMessage } from '../model/records.ts';
import type { ToolCall } from '../model/tools.ts';
import { unreadable } from '../service/advice.ts';
import { mayHaveHappened } from '../service/service.ts';
import type { ChatContext } from './context.ts';
import { findMe, ME, resolvePerson } from './names/people.ts';
import { resolvePlace } from './names/places.ts';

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
  throw usageError(
    `The message is ${grouped(bytes)} bytes, and Chat takes 32,000 at most.`,
    'Shorten it, or send it in parts.',
  );
}

async function mentionOf(chat: ChatContext, typed: string): Promise<string> {
  let person = /^@?all$/i.test(typed) ? 'users/all' : resolvePerson(chat, typed);
  if (person === ME) {
    const me = await findMe(chat);
    person = me.userId ?? me.email ?? ME;
  }
  return `<chat-user data-${person.startsWith('users/') ? 'user' : 'email'}="${person}"/>`;
}

async function sendCall(chat: ChatContext, { where, text, mentions, raw }: Draft): Promise<ToolCall> {
  if (!text.trim())
    throw usageError('The message is empty.', 'Give its text as arguments, with --file, or on standard input.');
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

export async function send(chat: ChatContext, draft: Draft): Promise<ShownMessage> {
  const call = await sendCall(chat, draft);
  const { message } = (await chat.tools.call(call)).data;
  if (!isMessage(message)) throw mayHaveHappened(call, unreadable('it does not name the new message'), false);
  // No look-up here: nothing may delay or fail the report of a message that is already posted.
  return chat.directory.withKnownNames([message])[0] as ShownMessage;
}
