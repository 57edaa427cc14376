import { safeJson } from '../../base/safe-text.ts';
import { APPS, isOneOf, mentionedIn } from '../../model/people.ts';
import type { Attachment, Labels, Message } from '../../model/records.ts';
import { anchorOf, type Located } from '../../model/site.ts';
import type { Identity } from '../../model/tools.ts';
import { dateOf, fullTime } from '../render/dates.ts';
import { personOf } from './message.ts';
import { type Extras, RECEIVER, type Row, type SearchData, type Sender } from './search-data.ts';

const namesOnly = (attachments: Attachment[] | undefined): Attachment[] | undefined =>
  attachments?.map(({ filename }) => ({ filename }));

function extrasOf({ attachments, quotedMessageMetadata: quote, previous, removed, threadedReply }: Message): [Extras?] {
  if (!attachments && !quote && !previous && !removed && !threadedReply) return [];
  const quotedMessageMetadata = quote && {
    quoteType: quote.quoteType,
    plaintextBody: quote.plaintextBody,
    attachments: namesOnly(quote.attachments),
  };
  return [{ attachments: namesOnly(attachments), quotedMessageMetadata, previous, removed, threadedReply }];
}

/** A list that holds each value once. */
class Distinct<T> {
  readonly values: T[] = [];
  readonly #places = new Map<string, number>();

  placeOf(value: T): number {
    const key = JSON.stringify(value);
    if (!this.#places.has(key)) {
      this.#places.set(key, this.values.length);
      this.values.push(value);
    }
    return this.#places.get(key) as number;
  }
}

/** It holds bodies as they came, since the browser reads them with the same code as the commands do. */
export function searchFileOf(messages: Located[], labels: Labels, owner: Identity): string {
  const isOwner = isOneOf([owner.userId ?? '', owner.email ?? '']);
  function senderOf({ sender }: Message): Sender {
    const person = personOf(sender, labels);
    if (isOwner(sender)) return [...person, 'me'];
    return sender?.userType === 'APP' ? [...person, APPS] : person;
  }

  const pages = new Distinct<string>();
  const senders = new Distinct<Sender>();
  const rows = messages.map(({ message, file }): Row => {
    const date = dateOf(message.createTime);
    const [page, sender] = [pages.placeOf(file), senders.placeOf(senderOf(message))];
    const [ms, time] = date ? [date.getTime(), fullTime(date)] : [0, ''];
    return [ms, time, page, anchorOf(message.messageId), sender, message.plaintextBody ?? '', ...extrasOf(message)];
  });
  const texts = messages.flatMap(({ message }) => [
    message,
    message.quotedMessageMetadata,
    ...(message.previous ?? []),
  ]);
  const mentioned = new Set(texts.flatMap((one) => mentionedIn({ messageId: '', plaintextBody: one?.plaintextBody })));
  const looked = [...mentioned].map((userId): [string, string] => [userId, labels.person(userId) ?? '']);
  const names = looked.filter(([, name]) => name);
  const data: SearchData = { pages: pages.values, senders: senders.values, names, rows };
  return `${RECEIVER}(${safeJson(data)});\n`;
}
