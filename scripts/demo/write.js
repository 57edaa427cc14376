import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tsImport } from 'tsx/esm/api';
import { CONVERSATIONS, ME, PEOPLE } from './cast.js';
import { routineScenes, SCENES } from './scenes.js';

const {
  CONVERSATIONS: CONVERSATIONS_FILE,
  FORMAT,
  MANIFEST,
  fileNameFor,
  pathsOf,
} = await tsImport('../../src/archive/format.ts', import.meta.url);
const { KNOWN_TOOLS } = await tsImport('../../src/base/tools.ts', import.meta.url);

const LAST_DAY = Date.UTC(2026, 0, 31);
const MIME_TYPES = { png: 'image/png', pdf: 'application/pdf' };
const ROLES = ['MANAGER', 'ASSISTANT_MANAGER'];
const DESCRIPTIONS = {
  search_conversations: 'Finds conversations by name or participants.',
  search_messages: 'Finds messages by keywords and filters.',
  list_messages: 'Lists the messages of a conversation or thread, newest first.',
  list_memberships: 'Lists the people and apps in a conversation.',
  get_notification_settings: 'Shows how a conversation or thread notifies you.',
  send_message: 'Posts a message.',
  mark_as_read: 'Marks conversations and threads read.',
  mark_as_unread: 'Moves a read mark back.',
  update_notification_settings: 'Changes how a conversation or thread notifies you.',
};

const spaceOf = (key) => `spaces/${CONVERSATIONS[key].id}`;

function withMentions(text) {
  return text.replace(/@(\w+)/g, (_, name) => {
    const { userId, displayName } = PEOPLE[name] ?? { userId: 'users/all', displayName: 'all' };
    return `<chat-user data-user="${userId}" data-display-name="${displayName}"></chat-user>`;
  });
}

function attachmentsOf({ file, drive }, id) {
  if (drive)
    return [
      {
        attachmentId: id,
        filename: drive,
        mimeType: 'application/vnd.google-apps.document',
        source: 'DRIVE_FILE',
        driveFileId: `made-up-${id}`,
      },
    ];
  const mimeType = MIME_TYPES[file?.split('.').at(-1)] ?? 'application/octet-stream';
  return file && [{ attachmentId: id, filename: file, mimeType, source: 'UPLOADED_CONTENT' }];
}

function quoteOf({ quote, forward }, previous) {
  if (quote)
    return {
      messageId: previous.messageId,
      quoteType: 'REPLY',
      sender: previous.sender.displayName,
      plaintextBody: previous.plaintextBody,
    };
  if (!forward) return undefined;
  const [from, who, plaintextBody] = forward;
  const forwardedMetadata = { conversationId: spaceOf(from), conversationDisplayName: CONVERSATIONS[from].name };
  return { quoteType: 'FORWARD', sender: PEOPLE[who].displayName, plaintextBody, forwardedMetadata };
}

function playScenes() {
  const played = [];
  for (const [key, daysBefore, time, ...lines] of [...SCENES, ...routineScenes()]) {
    const startMs = LAST_DAY - daysBefore * 86_400_000 + Date.parse(`1970-01-01T${time}Z`);
    let thread;
    for (const [index, [who, text, extras = {}]] of lines.entries()) {
      const id = `m${played.length + 1}`;
      if (!extras.reply) thread = id;
      const message = {
        messageId: `${spaceOf(key)}/messages/${thread}.${id}`,
        threadId: `${spaceOf(key)}/threads/${thread}`,
        plaintextBody: withMentions(text) || undefined,
        sender: PEOPLE[who],
        createTime: new Date(startMs + index * 197_000)
          .toISOString()
          .replace('000Z', `${100_000 + ((played.length * 7919) % 900_000)}Z`),
        threadedReply: extras.reply,
        attachments: attachmentsOf(extras, id),
        reactionSummaries: extras.react
          ?.split(' ')
          .map((one) => ({ emoji: one.slice(0, -1), count: Number(one.at(-1)) })),
        quotedMessageMetadata: quoteOf(extras, played.at(-1)?.message),
      };
      played.push({ key, message, unread: extras.unread });
    }
  }
  return played.sort((a, b) => b.message.createTime.localeCompare(a.message.createTime));
}

function describeTool([name, { effect, sends }]) {
  const inputSchema = { type: 'object', properties: {} };
  for (const [field, inner] of sends.map((path) => path.split('.'))) {
    inputSchema.properties[field] ??= inner ? { type: 'object', properties: {} } : {};
    if (inner) inputSchema.properties[field].properties[inner] = {};
  }
  return { name, description: DESCRIPTIONS[name], inputSchema, annotations: { readOnlyHint: effect === 'read' } };
}

/** Writes the demo as an export, with a demo.json for what only the live service would know. */
export function writeDemo(folder) {
  const write = (path, records) => {
    const text = records.map((record) => `${JSON.stringify(record)}\n`).join('');
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return Buffer.byteLength(text);
  };
  const played = playScenes();
  const memberships = {};

  const conversations = Object.entries(CONVERSATIONS).map(([key, { name, type = 'NAMED_SPACE', members }]) => {
    const messages = played.filter((one) => one.key === key).map((one) => one.message);
    const newest = messages[0].createTime;
    const conversation = {
      conversationId: spaceOf(key),
      displayName: name,
      conversationType: type,
      lastActiveTimestamp: newest,
    };
    const paths = pathsOf(folder, fileNameFor(conversation));
    const copy = { bytes: write(paths.copy, messages), count: messages.length, newest, activity: newest, missing: [] };
    write(paths.state, [{ conversationId: spaceOf(key), copy }]);
    memberships[spaceOf(key)] = members
      .split(' ')
      .map((who, seat) => ({ member: PEOPLE[who], role: (name && ROLES[seat]) || 'MEMBER' }));
    return conversation;
  });

  write(
    join(folder, CONVERSATIONS_FILE),
    conversations.sort((a, b) => b.lastActiveTimestamp.localeCompare(a.lastActiveTimestamp)),
  );
  write(join(folder, MANIFEST), [
    { format: FORMAT, account: ME.email, userId: ME.userId, listed: true, unfinished: [] },
  ]);
  write(join(folder, 'demo.json'), [
    {
      note: 'Everything in this folder is made up.',
      endsAt: new Date(Date.parse(played[0].message.createTime) + 1000).toISOString(),
      unread: played.filter((one) => one.unread).map((one) => one.message.messageId),
      memberships,
      tools: [...KNOWN_TOOLS].map(describeTool),
    },
  ]);
}
