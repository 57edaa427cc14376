import { uniqueBy } from '../base/collections.ts';
import { count } from '../base/text.ts';
import { bodyText, plainLines } from '../model/body/body.ts';
import { type Line, safeHref, span } from '../model/body/rich-text.ts';
import type { Labels, Message } from '../model/records.ts';
import { contentLines } from '../output/render/message.ts';
import type { Offer } from './dialogs.ts';

// What `O` and `Y` offer of a message.

/** Only web addresses. Each is shown with the host that it really leads to, whatever its words or user name suggest. */
export function linksIn(message: Message, labels: Labels): Offer[] {
  const spans = contentLines(message, labels).flatMap((one) => one.spans);
  const all = spans.flatMap((one) =>
    one.styles?.includes('code') ? plainLines(one.text).flatMap((part) => part.spans) : one,
  );
  const links = all.flatMap(({ text, address }): Offer[] => {
    const value = safeHref(address);
    if (!value || !/^https?:/i.test(value) || !URL.canParse(value)) return [];
    const { host, pathname, search, hash } = new URL(value);
    const words = span(text === address ? '' : `  ${text}`, 'faint');
    return [{ value, label: [span(host, 'strong'), span(pathname + search + hash), words] }];
  });
  return uniqueBy(links, ({ value }) => value);
}

function codeBlocksIn(lines: Line[]): string[][] {
  const blocks: string[][] = [];
  for (const [at, { isCode, spans, language }] of lines.entries()) {
    if (!isCode) continue;
    if (language || !lines[at - 1]?.isCode) blocks.push([]);
    blocks.at(-1)?.push(spans.map(({ text }) => text).join(''));
  }
  return blocks;
}

/** The text as it reads, and then each block of code. */
export function textsIn(message: Message, labels: Labels): Offer[] {
  const text = bodyText(message.plaintextBody, labels.person);
  const blocks = codeBlocksIn(contentLines(message, labels)).map((lines) => ({
    value: lines.join('\n'),
    label: [span(`Code, ${count(lines.length, 'line')}: `, 'faint'), span(lines[0]?.slice(0, 200) ?? '', 'code')],
  }));
  const whole =
    text && !blocks.some(({ value }) => value === text) ? [{ value: text, label: [span('The whole text')] }] : [];
  return [...whole, ...blocks];
}
