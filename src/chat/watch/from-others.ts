import type { Message } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';
import { findMe } from '../names/people.ts';
import { recentPosts } from '../send/recent-posts.ts';

/** Leaves out the user's own messages, even where a bare token does not say who that is and search does not know yet. */
export async function fromOthers(chat: ChatContext, messages: Message[]): Promise<Message[]> {
  if (messages.length === 0) return messages;
  const { book } = chat.directory;
  const postedHere = new Set(recentPosts(chat).map(({ messageId }) => messageId));
  book.noteMessages(messages);
  book.noteMe(messages.find(({ messageId }) => postedHere.has(messageId))?.sender);
  await findMe(chat);
  return messages.filter(({ messageId, sender }) => !postedHere.has(messageId) && !book.isMe(sender));
}
