import { placeName, type ShownMessage } from '../model/records.ts';
import { COMPUTED_FIELDS } from './field-names.ts';
import type { View } from './printer.ts';

/** Adds those of the computed fields that are among `fields`. The reader of bodies loads only if one needs it. */
export async function fieldAdder(
  { key, labels }: Pick<View, 'key' | 'labels'>,
  fields: string[],
): Promise<((record: object) => object) | undefined> {
  // A message inside a record, as in `answer.text`, gets them too.
  const names = fields.map((field) => field.slice(field.lastIndexOf('.') + 1));
  const [text, quotedText, previousText, label, handle] = COMPUTED_FIELDS.map((name) => names.includes(name));
  const unansweredText = names.includes('unansweredText');
  const reader =
    key === 'messages' && (text || quotedText || previousText || unansweredText)
      ? await import('../model/body/body.ts')
      : undefined;
  if (!reader && !label && !(handle && key === 'messages')) return undefined;
  return function addFields(record): object {
    const {
      plaintextBody,
      quotedMessageMetadata: quote,
      previous,
      conversationId,
      unanswered,
    } = record as Partial<ShownMessage>;
    return {
      ...record,
      ...(unanswered && { unanswered: unanswered.map(addFields) }),
      ...(reader &&
        unansweredText &&
        unanswered && {
          unansweredText: unanswered.map((one) => reader.bodyText(one.plaintextBody, labels.person)).join('\n\n'),
        }),
      ...(reader && text && { text: reader.bodyText(plaintextBody, labels.person) }),
      ...(reader && quotedText && quote && { quotedText: reader.linesAsText(reader.parseQuote(quote, labels.person)) }),
      ...(reader &&
        previousText &&
        previous && {
          previousText: previous.map((one) => reader.bodyText(one.plaintextBody, labels.person)).join('\n\n'),
        }),
      ...(handle && key === 'messages' && { handle: labels.handle(record as ShownMessage) }),
      ...(label && conversationId && { label: placeName(conversationId, labels) }),
    };
  };
}
