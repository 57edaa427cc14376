import { matchAt } from '../../base/text.ts';
import { decoded, type Piece } from './pieces.ts';

// Chat's own additions to Markdown. Every part of these patterns is bounded, so that a body of broken tags stays linear.

const ATTRIBUTE = String.raw`([\w:-]{1,80})(?:\s*=\s*(?:"([^"]{0,2000})"|'([^']{0,2000})'|([^\s"'<>]{1,2000}?)(?=\s|\/?>)))?`;
const TAG = new RegExp(String.raw`<(\/?)chat-([\w-]{1,80})((?:\s+${ATTRIBUTE}){0,20})\s*(?<isEmpty>\/?)>`, 'iy');
/** What a mention or emoji holds only repeats its attributes. */
const CONTENT = /([^<]{0,200})<\/chat-(?:user|emoji)\s*>/iy;
const EARLIER_MENTION = /<(users\/[\w.@+-]{1,200})>/y;
const EARLIER_LINK = /<((?:[a-z][a-z0-9+.-]{0,30}:\/\/|mailto:)[^\s<>|]{1,8000})\|([^<>]{0,2000})>/iy;

function attributesOf(text: string): Record<string, string | undefined> {
  const found = [...text.matchAll(new RegExp(ATTRIBUTE.replace('(?=\\s|', '(?=$|\\s|'), 'g'))];
  return Object.fromEntries(
    found.map(([, name = '', ...values]) => [
      name.toLowerCase(),
      decoded(values.find((value) => value !== undefined) ?? ''),
    ]),
  );
}

/** The tag, and the content that it takes along. */
function readTag(tag: RegExpExecArray): Piece {
  const [opening, isClosing, name = '', attributeText = ''] = tag;
  if (isClosing) return { kind: 'tag', source: opening, text: '' };
  const kind = name.toLowerCase();
  const end = tag.index + opening.length;
  const hasContent = !tag.groups?.isEmpty;
  const content = hasContent && (kind === 'user' || kind === 'emoji') ? matchAt(CONTENT, tag.input, end) : undefined;
  const source = opening + (content?.[0] ?? '');

  const attributes = attributesOf(attributeText);
  const given = attributes['data-display-name'] || content?.[1]?.trim();
  if (kind === 'user') {
    const mention = { userId: attributes['data-user'], email: attributes['data-email'], name: given };
    return { kind: 'mention', source, mention };
  }
  if (kind === 'emoji') {
    const emoji =
      attributes['data-emoji-name'] || given || attributes['data-custom-emoji']?.split('/').at(-1) || 'emoji';
    return { kind: 'tag', source, text: /^[\w+-]+$/.test(emoji) ? `:${emoji}:` : emoji };
  }
  // A tag that we do not know is reduced to its text. One without any may at least have a name.
  const isEmpty = !hasContent || tag.input.startsWith('</', end);
  return { kind: 'tag', source, text: isEmpty ? (given ?? '') : '' };
}

export function tagAt(text: string, at: number): Piece | undefined {
  const tag = matchAt(TAG, text, at);
  if (tag) return readTag(tag);
  const [source, target = '', label] = matchAt(EARLIER_MENTION, text, at) ?? matchAt(EARLIER_LINK, text, at) ?? [];
  if (!source) return undefined;
  if (label === undefined) return { kind: 'mention', source, mention: { userId: target } };
  const words: Piece = { kind: 'tag', source: label, text: decoded(label) };
  return { kind: 'link', source, address: decoded(target), label: [words], labelAt: target.length + 2 };
}
