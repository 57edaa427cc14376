import { asError } from '../../base/errors.ts';
import { conversationOf, type Place, placeId } from '../../model/links.ts';
import { type Message, oldestFirst } from '../../model/records.ts';
import type { Page, Pages } from '../../model/tools.ts';
import { collectPartial } from '../../paging/paginate.ts';
import type { ChatContext, Neighbours } from '../context.ts';

/** Joins stretches that share a message. Each keeps the place of its first hit. */
function merge(stretches: Message[][]): Message[][] {
  const groupOf = new Map<string, Map<string, Message>>();
  const groups: Map<string, Message>[] = [];
  for (const stretch of stretches) {
    const touched = [...new Set(stretch.flatMap(({ messageId }) => groupOf.get(messageId) ?? []))];
    const [group = new Map<string, Message>(), ...others] = touched.sort(
      (a, b) => groups.indexOf(a) - groups.indexOf(b),
    );
    if (touched.length === 0) groups.push(group);
    for (const message of [...stretch.toReversed(), ...others.flatMap((other) => [...other.values()])]) {
      group.set(message.messageId, message);
      groupOf.set(message.messageId, group);
    }
    for (const other of others) other.clear();
  }
  return groups.filter((group) => group.size > 0).map((group) => oldestFirst([...group.values()]));
}

/** Each hit with `count` messages on either side. A hit whose neighbours cannot be fetched is still given. */
export async function* withContext(
  chat: ChatContext,
  pages: Pages<Message>,
  count: number,
): AsyncGenerator<Page<Message>> {
  const { records: hits, next, whyIncomplete, omits, asOf, failure: searchFailure } = await collectPartial(pages);
  let failure = searchFailure;
  const neighbourhoods = new Map<string, Promise<Neighbours>>();

  async function stretchOf(hit: Message): Promise<Message[]> {
    if (count === 0) return [hit];
    const threadId = (hit.threadedReply && hit.threadId) || undefined;
    const place = { conversationId: conversationOf(hit), threadId };
    const key = placeId(place);
    const neighbours = neighbourhoods.get(key) ?? chat.source.neighbours(chat, place, count);
    neighbourhoods.set(key, neighbours);
    return (await neighbours).around(hit).catch((error: unknown) => {
      failure ??= error;
      return [hit];
    });
  }

  const stretches = merge(await Promise.all(hits.map(stretchOf)));
  const hitIds = new Set(hits.map((hit) => hit.messageId));
  yield {
    records: stretches.flatMap((stretch, index) =>
      stretch.map((message) => ({ ...message, hit: hitIds.has(message.messageId), stretch: index + 1 })),
    ),
    next,
    omits,
    asOf,
    whyIncomplete:
      whyIncomplete ?? (await Promise.all(neighbourhoods.values())).find((one) => one.whyIncomplete)?.whyIncomplete,
  };
  if (failure) throw failure;
}

/** A message with up to `count` on either side of it in this conversation or thread, oldest first. */
export async function neighboursOf(
  chat: ChatContext,
  place: Place,
  message: Message,
  count: number,
): Promise<Message[]> {
  const neighbourhood = await chat.source.neighbours(chat, place, count);
  const messages = await neighbourhood.around(message);
  if (neighbourhood.whyIncomplete) throw asError(neighbourhood.whyIncomplete);
  return messages;
}
