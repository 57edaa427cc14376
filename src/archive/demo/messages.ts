import { withoutEmpty } from '../../base/json.ts';
import { DAY_MS, SECOND_MS } from '../../base/time.ts';
import type { Attachment, Message, Quote } from '../../model/records.ts';
import { PEOPLE, ROOMS, type Who } from './cast.ts';
import { type Extras, routineScenes, SCENES, type Scene } from './scenes.ts';

const MIME_TYPES: Record<string, string> = { png: 'image/png', pdf: 'application/pdf' };
const LINE_GAP_MS = 197_000;

export interface Played {
  message: Message;
  unread?: boolean;
}

function withMentions(text: string): string {
  return text.replace(/@(\w+)/g, (_, name: string) => {
    const { userId, displayName } = PEOPLE[name as Who] ?? { userId: 'users/all', displayName: 'all' };
    return `<chat-user data-user="${userId}" data-display-name="${displayName}"></chat-user>`;
  });
}

function attachmentsOf({ file, drive }: Extras, attachmentId: string): Attachment[] | undefined {
  if (drive) {
    const mimeType = 'application/vnd.google-apps.document';
    return [{ attachmentId, filename: drive, mimeType, source: 'DRIVE_FILE', driveFileId: `made-up-${attachmentId}` }];
  }
  const mimeType = MIME_TYPES[file?.split('.').at(-1) ?? ''] ?? 'application/octet-stream';
  return file ? [{ attachmentId, filename: file, mimeType, source: 'UPLOADED_CONTENT' }] : undefined;
}

function quoteOf({ quote, forward }: Extras, previous: Message | undefined): Quote | undefined {
  if (quote && previous) {
    const { messageId, sender, plaintextBody } = previous;
    return { messageId, quoteType: 'REPLY', sender: sender?.displayName, plaintextBody };
  }
  if (!forward) return undefined;
  const [room, who, plaintextBody] = forward;
  const forwardedMetadata = { conversationId: ROOMS[room].conversationId, conversationDisplayName: ROOMS[room].name };
  return { quoteType: 'FORWARD', sender: PEOPLE[who].displayName, plaintextBody, forwardedMetadata };
}

const startOf = ([, daysBefore, time]: Scene): number => Date.parse(`1970-01-01T${time}Z`) - daysBefore * DAY_MS;

/** The scenes as messages, newest first, moved by whole days so that they end within the last one. */
export function playScenes(nowMs: number): Played[] {
  const scenes = [...SCENES, ...routineScenes()];
  const endMs = Math.max(...scenes.map((scene) => startOf(scene) + (scene.length - 4) * LINE_GAP_MS)) + SECOND_MS;
  const lastDayMs = Math.floor((nowMs - endMs) / DAY_MS) * DAY_MS;
  const played: Played[] = [];

  for (const scene of scenes) {
    const [room, , , ...lines] = scene;
    const { conversationId } = ROOMS[room];
    let thread = '';
    for (const [index, [who, text, extras = {}]] of lines.entries()) {
      const id = `m${played.length + 1}`;
      if (!extras.reply) thread = id;
      const micros = 100_000 + ((played.length * 7919) % 900_000);
      const message = withoutEmpty({
        messageId: `${conversationId}/messages/${thread}.${id}`,
        threadId: `${conversationId}/threads/${thread}`,
        plaintextBody: withMentions(text),
        sender: PEOPLE[who],
        createTime: new Date(lastDayMs + startOf(scene) + index * LINE_GAP_MS)
          .toISOString()
          .replace('000Z', `${micros}Z`),
        threadedReply: extras.reply,
        attachments: attachmentsOf(extras, id),
        reactionSummaries: extras.react
          ?.split(' ')
          .map((one) => ({ emoji: one.slice(0, -1), count: Number(one.at(-1)) })),
        quotedMessageMetadata: quoteOf(extras, played.at(-1)?.message),
      }) as unknown as Message;
      played.push({ message, unread: extras.unread });
    }
  }
  return played.sort((a, b) => (String(a.message.createTime) < String(b.message.createTime) ? 1 : -1));
}
