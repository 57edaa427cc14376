import type { Message } from '../../model/records.ts';
import { FactStore } from '../../store/facts.ts';
import type { ChatContext } from '../context.ts';
import { findMe } from '../names/people.ts';
import { ReadMarks } from './read-marks.ts';

/** For messages as they arrive: those that are not known to be read. */
export async function withoutRead(chat: ChatContext, messages: Message[]): Promise<Message[]> {
  if (messages.length === 0) return messages;
  await findMe(chat);
  return FactStore.during(chat, async (store) => {
    const marks = new ReadMarks(chat, store, { looksAhead: true });
    await marks.settle(messages);
    return messages.filter((message) => marks.stateOf(message) !== 'read');
  });
}
