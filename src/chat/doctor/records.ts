import { isObject, type JsonObject, objectOf } from '../../base/json.ts';
import { count } from '../../base/text.ts';
import { bodyText } from '../../model/body/body.ts';
import { parsePlace } from '../../model/links.ts';
import { ME } from '../../model/people.ts';
import { isConversation, isMembership } from '../../model/record-shapes.ts';
import { CONVERSATION_TYPES, isDirectOrGroup, type Message, memberOf } from '../../model/records.ts';
import { rejectsField } from '../../service/advice.ts';
import { pageOf } from '../../service/page.ts';
import { type Assumption, finding, inEvery } from './assumption.ts';
import type { Place, Sample } from './sample.ts';

/** The fields that Google documents, and the values of those that are enums. */
const USER = { userId: 1, displayName: 1, email: 1, userType: ['HUMAN', 'APP'] };
const ATTACHMENT = {
  attachmentId: 1,
  filename: 1,
  mimeType: 1,
  driveFileId: 1,
  source: ['DRIVE_FILE', 'UPLOADED_CONTENT'],
};
const CONVERSATION = {
  conversationId: 1,
  displayName: 1,
  lastActiveTimestamp: 1,
  conversationType: Object.values(CONVERSATION_TYPES),
};
const MESSAGE = {
  messageId: 1,
  threadId: 1,
  plaintextBody: 1,
  createTime: 1,
  threadedReply: 1,
  sender: USER,
  attachments: ATTACHMENT,
  reactionSummaries: { emoji: 1, count: 1 },
  quotedMessageMetadata: {
    messageId: 1,
    lastUpdateTime: 1,
    quoteType: ['REPLY', 'FORWARD'],
    sender: 1,
    plaintextBody: 1,
    attachments: ATTACHMENT,
    forwardedMetadata: { conversationId: 1, conversationDisplayName: 1 },
    // The policy's own.
    withheld: 1,
  },
};

/** Only what has the form of a field's name or an enum's value is quoted, since anything else could be the user's. */
const quotable = (word: string): string => (/^([a-z][a-zA-Z]*|[A-Z_]+)$/.test(word) ? word : '…');

function unknownIn(value: unknown, known: unknown, path: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => unknownIn(item, known, path));
  if (Array.isArray(known))
    return known.includes(value) || String(value).endsWith('UNSPECIFIED') ? [] : [`${path}=${quotable(String(value))}`];
  if (!isObject(known)) return [];
  return Object.entries(objectOf(value)).flatMap(([name, field]) =>
    Object.hasOwn(known, name) ? unknownIn(field, known[name], `${path}.${name}`) : `${path}.${quotable(name)}`,
  );
}

/** The lines of the bodies, apart from code, which Google leaves alone. */
const proseOf = ({ plaintextBody = '' }: Message): string =>
  plaintextBody.replace(/```[\s\S]*?(```|$)|`[^`\n]*`|^( {4}|\t).*/gm, '');

/** A line that could have been broken, and is too long to have been wrapped. */
const isUnwrapped = (line: string): boolean => line.length > 100 && /^[^<[]{20,75} [^<[]{30}/.test(line);
/** A mark that no Markdown could mean, which a service that escapes would have escaped. */
const BARE_MARK = /[\d)]\*[\d(]|\S \* \S|\(\*\)/;

function isJoined(message: Message): boolean {
  const linesIn = (text: string): number => text.split('\n').filter((line) => line.trim()).length;
  const prose = proseOf(message);
  return linesIn(bodyText(prose, () => undefined)) < linesIn(prose);
}

/** A chat if there is one, since the search by participants needs its members. */
const withMembers = ({ places }: Sample): Place | undefined =>
  places.find(({ conversation }) => isDirectOrGroup(conversation.conversationType)) ?? places[0];

async function listMembers(sample: Sample, args: JsonObject): Promise<void> {
  const { tools, signal } = sample.chat;
  const result = await tools.call({ name: 'list_memberships', arguments: { ...args, pageSize: 50 } }, { signal });
  sample.memberships.push(...pageOf(result, 'memberships', isMembership).records);
}

/** It comes first, since other tests have to know whose messages are the user's. */
export const MY_ID: Assumption = {
  name: 'your ID',
  needs: 'a stored sign-in, and a message of yours',
  otherwise: 'Nothing goes wrong once chatmcp has seen a message of yours, as it now has.',
  async test(sample) {
    const { identity, directory } = sample.chat;
    const { records } = await sample.firstReply('search_messages', { searchParameters: { sender: ME } }, 1);
    const userId = records[0]?.sender?.userId;
    directory.book.noteMe(records[0]?.sender);
    if (!userId || !identity.userId) return undefined;
    return finding(
      userId === identity.userId,
      'Your ID in Chat is that of your sign-in.',
      'Your ID in Chat is not that of your sign-in.',
    );
  },
};

export const RECORDS: Assumption[] = [
  {
    name: 'message IDs',
    needs: 'a message in a thread',
    otherwise: 'Links that chatmcp prints may not open, and a pasted link may be "not found". Use handles.',
    test: ({ messages }) =>
      inEvery(
        messages.filter(({ threadId }) => threadId),
        ({ messageId, threadId }) => parsePlace(messageId)?.threadId === threadId && messageId.includes('.'),
        'IDs had the form THREAD.MESSAGE',
        'IDs did not have the form THREAD.MESSAGE',
      ),
  },
  {
    name: 'quotes',
    needs: 'a reply that quotes a message',
    otherwise: '`ask` does not count an answer that only quotes the question. Answer in its thread.',
    test: ({ messages }) =>
      inEvery(
        messages.flatMap(({ quotedMessageMetadata: quote }) =>
          quote?.quoteType === 'REPLY' && !quote.withheld ? quote : [],
        ),
        ({ messageId = '' }) => Boolean(parsePlace(messageId)?.messageId),
        'Quotes named their message',
        'Quotes did not name their message',
      ),
  },
  {
    name: 'wrapping',
    needs: 'a message with a long line',
    otherwise: 'Two lines are sometimes shown as one. `plaintextBody` in JSON has them as they came.',
    test({ messages }) {
      const isNotWrapped = messages.some((message) => proseOf(message).split('\n').some(isUnwrapped));
      const joined = messages.filter(isJoined).length;
      if (!isNotWrapped)
        return joined > 0 ? { holds: true, seen: 'Long lines come wrapped at 80 columns.' } : undefined;
      return finding(
        joined === 0,
        'Long lines come unwrapped, and no break was taken for wrapping.',
        `Long lines come unwrapped, so chatmcp wrongly joins lines in ${count(joined, 'message')}.`,
      );
    },
  },
  {
    name: 'escaping',
    needs: 'a message with a star, bracket or backslash',
    otherwise: 'A typed backslash before a mark is not shown. `plaintextBody` in JSON has it as it came.',
    test({ messages }) {
      const bodies = messages.map(proseOf);
      const escaped = bodies.filter((body) => /\\[!-/:-@[-`{-~]/.test(body)).length;
      if (!bodies.some((body) => BARE_MARK.test(body)))
        return escaped > 0 ? { holds: true, seen: 'Marks come escaped.' } : undefined;
      return finding(
        escaped === 0,
        'Marks come unescaped, and no backslash was taken for an escape.',
        `Marks come unescaped, so chatmcp wrongly drops a backslash in ${count(escaped, 'message')}.`,
      );
    },
  },
  {
    name: 'groups',
    needs: 'a conversation whose members you may list',
    otherwise: '`members` shows no Google Groups.',
    async test(sample) {
      const conversationId = withMembers(sample)?.conversation.conversationId;
      if (!conversationId) return undefined;
      try {
        await listMembers(sample, { conversationId, includeGroups: true });
        return { holds: true, seen: 'A list of members can include groups.' };
      } catch (error) {
        if (!rejectsField(error, /include_?groups/i)) throw error;
        await listMembers(sample, { conversationId });
        return { holds: false, seen: 'A list of members cannot include groups.' };
      }
    },
  },
  {
    name: 'memberships',
    needs: 'a conversation whose members you may list',
    otherwise: '`members` shows "Unknown", and chats may lack their names. To write to a person, give their address.',
    test: ({ memberships }) =>
      inEvery(
        memberships,
        (one) => Boolean(memberOf(one).userId?.startsWith('users/')),
        'Memberships named their user',
        'Memberships did not name their user',
      ),
  },
  {
    name: 'participants',
    needs: "a direct message or group chat, and its members' addresses",
    otherwise: 'An address can be "not found" as a place. Give the conversation\'s link or ID.',
    async test(sample) {
      const { chat, memberships } = sample;
      const { conversationId, conversationType } = withMembers(sample)?.conversation ?? {};
      const others = memberships.map(memberOf).filter((member) => !chat.directory.book.isMe(member));
      const participants = others.flatMap(({ email }) => email ?? []);
      const isKnown = chat.directory.book.knowsMe && participants.length > 0 && participants.length === others.length;
      if (!isDirectOrGroup(conversationType) || !isKnown) return undefined;
      const call = { name: 'search_conversations', arguments: { participants, pageSize: 1000 } };
      const { records } = pageOf(await chat.tools.call(call, { signal: chat.signal }), 'conversations', isConversation);
      const isFound = records.some((one) => one.conversationId === conversationId);
      return finding(isFound, 'A chat is found by the people in it.', 'A chat was not found by the people in it.');
    },
  },
  {
    name: 'fields',
    needs: 'a message',
    otherwise: 'JSON and backups keep them, and other formats do not show them.',
    test({ messages, conversations }) {
      if (messages.length === 0) return undefined;
      const unknown = new Set([
        ...unknownIn(conversations, CONVERSATION, 'conversation'),
        ...unknownIn(messages, MESSAGE, 'message'),
      ]);
      return finding(
        unknown.size === 0,
        'Every field and value is one that Google documents.',
        `chatmcp does not know: ${[...unknown].sort().join(', ')}.`,
      );
    },
  },
];
