import type { ShownMessage } from '../model/records.ts';
import type { Thread } from '../model/threads.ts';
import { fieldAdder } from './computed-fields.ts';
import type { View } from './printer.ts';

/** Adds the computed fields to a thread's messages, as in `last.text`. Its own are those of its first message. */
export async function threadFieldAdder(
  { labels }: View,
  fields: string[],
): Promise<((record: object) => object) | undefined> {
  const addFields = await fieldAdder({ key: 'messages', labels }, fields);
  if (!addFields) return undefined;
  const add = (message: ShownMessage | undefined): object | undefined => message && addFields(message);
  return (record) => {
    const thread = record as Thread;
    const first = addFields(thread.first);
    return {
      ...thread,
      ...Object.fromEntries(Object.entries(first).filter(([name]) => !(name in thread.first))),
      first,
      last: add(thread.last),
      firstReply: add(thread.firstReply),
      messages: thread.messages?.map(add),
    };
  };
}
