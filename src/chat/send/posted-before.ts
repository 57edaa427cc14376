import { type Message, timeOf } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';
import type { Look } from './look.ts';
import type { SoughtText } from './sought-text.ts';

// Which of a text's parts are in Chat already: always the first few, since they are posted in order.

export type Parts = [SoughtText, ...SoughtText[]];

async function ownAmong(look: Look, messages: Message[], [first]: Parts): Promise<Message[]> {
  await look.identify(messages.filter((message) => first.readsLike(message)));
  return messages.filter(look.isMine);
}

/** As many parts as these messages hold in order, whatever stands between them. */
async function partsAmong(chat: ChatContext, messages: Message[], parts: Parts): Promise<Message[]> {
  const found: Message[] = [];
  for (const message of messages) {
    if (await parts[found.length]?.isTextOf(chat, message)) found.push(message);
  }
  return found;
}

/** The fullest copy of the text in a thread, and of those the latest. `title` is not counted as one. */
export async function postedInThread(
  chat: ChatContext,
  look: Look,
  { threadId, title }: { threadId: string; title?: Message },
  parts: Parts,
): Promise<Message[]> {
  async function bestCopy(): Promise<Message[]> {
    const inThread = look.messages.filter((one) => one.threadId === threadId && one.messageId !== title?.messageId);
    const own = await ownAmong(look, inThread, parts);
    let best: Message[] = [];
    for (let start = own.length - 1; start >= 0 && best.length < parts.length; start--) {
      const copy = parts[0].readsLike(own[start] as Message) ? await partsAmong(chat, own.slice(start), parts) : [];
      if (copy.length > best.length) best = copy;
    }
    return best;
  }

  const isAllSeen = (): boolean => title !== undefined && look.covers(timeOf(title) + 1n);
  const isWithinLimit = await look.readUntil(async () => isAllSeen() || (await bestCopy()).length === parts.length);
  if (!isWithinLimit) await look.search(parts.length === 1 ? parts[0] : undefined);
  return bestCopy();
}

/** The parts that are the user's very latest messages in a conversation. In a space, the first began the others' thread. */
export async function postedLast(chat: ChatContext, look: Look, isThreaded: boolean, parts: Parts): Promise<Message[]> {
  const latestOwn = async (): Promise<Message[]> => (await ownAmong(look, look.messages, parts)).slice(-parts.length);
  async function hasReadEnough(): Promise<boolean> {
    const own = await latestOwn();
    return own.length === parts.length && look.covers(timeOf(own[0] as Message) + 1n);
  }
  if (!look.coversPeriod && !(await hasReadEnough())) {
    await look.search();
    await look.readWhatSearchLacks(hasReadEnough);
  }

  const own = await latestOwn();
  for (const [index, first] of own.entries()) {
    const copy = own.slice(index);
    const isOneThread = !first.threadedReply && copy.every(({ threadId }) => threadId === first.threadId);
    if (isThreaded && !isOneThread) continue;
    if ((await partsAmong(chat, copy, parts)).length === copy.length) return copy;
  }
  return [];
}
