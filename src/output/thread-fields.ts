import type { ShownMessage } from '../model/records.ts';
import { messagesIn, type Thread } from '../model/threads.ts';
import { fieldAdder } from './computed-fields.ts';
import { unknownFields } from './fields.ts';
import type { View } from './printer.ts';

/** Adds the computed fields to a thread's messages, as in `last.text`. Its own are those of its first message. */
export async function threadFieldAdder(
  { labels }: View,
  fields: string[],
): Promise<((record: object) => object) | undefined> {
  const names = fields.map((field) => field.slice(field.lastIndexOf('.') + 1));
  const addFields = await fieldAdder({ key: 'messages', labels }, names);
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

/** The fields that are probably mistyped. */
export function unknownThreadFields(fields: string[], threads: Thread[]): string[] {
  const messages = threads.flatMap(messagesIn);
  return fields.filter((field) => {
    const inner = /^(?:first|last|firstReply|messages)\.(.+)/.exec(field)?.[1];
    if (inner) return inner !== 'hit' && unknownFields([inner], messages).length > 0;
    return !['firstReply', 'minutesToReply'].includes(field) && unknownFields([field], threads).length > 0;
  });
}
