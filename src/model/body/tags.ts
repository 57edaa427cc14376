import type { StateInline } from 'markdown-it';

// Chat's own additions to Markdown. Every part of these patterns is bounded, so that a body of broken tags stays linear.

const ATTRIBUTE = String.raw`([\w:-]{1,80})(?:\s*=\s*(?:"([^"]{0,2000})"|'([^']{0,2000})'|([^\s"'<>]{1,2000}?)(?=\s|\/?>)))?`;
const TAG = new RegExp(String.raw`<(\/?)chat-([\w-]{1,80})((?:\s+${ATTRIBUTE}){0,20})\s*(?<isEmpty>\/?)>`, 'iy');
/** What a mention or emoji holds only repeats its attributes. */
const CONTENT = /([^<]{0,200})<\/chat-(?:user|emoji)\s*>/iy;
const EARLIER_MENTION = /<(users\/[\w.@+-]{1,200})>/y;
const EARLIER_LINK = /<((?:[a-z][a-z0-9+.-]{0,30}:\/\/|mailto:)[^\s<>|]{1,8000})\|([^<>]{0,2000})>/iy;

export interface Mention {
  userId?: string;
  email?: string;
  name?: string;
}

function matchAt(pattern: RegExp, { src, posMax }: StateInline, pos: number): RegExpExecArray | undefined {
  pattern.lastIndex = pos;
  const match = pattern.exec(src);
  return match && pattern.lastIndex <= posMax ? match : undefined;
}

function attributesOf(text: string, decode: (value: string) => string): Record<string, string | undefined> {
  const found = [...text.matchAll(new RegExp(ATTRIBUTE.replace('(?=\\s|', '(?=$|\\s|'), 'g'))];
  return Object.fromEntries(
    found.map(([, name = '', ...values]) => [
      name.toLowerCase(),
      decode(values.find((value) => value !== undefined) ?? ''),
    ]),
  );
}

/** Returns the length of the tag, and of the content that it took along. */
function readTag(state: StateInline, tag: RegExpExecArray, silent: boolean): number {
  const [text, isClosing, name = '', attributeText = ''] = tag;
  const kind = name.toLowerCase();
  const hasContent = !isClosing && !tag.groups?.isEmpty;
  const content =
    hasContent && (kind === 'user' || kind === 'emoji') ? matchAt(CONTENT, state, state.pos + text.length) : undefined;
  const length = text.length + (content?.[0].length ?? 0);
  if (silent || isClosing) return length;

  const attributes = attributesOf(attributeText, state.md.utils.unescapeAll);
  const given = attributes['data-display-name'] || content?.[1]?.trim();
  if (kind === 'user') {
    const mention: Mention = { userId: attributes['data-user'], email: attributes['data-email'], name: given };
    state.push('mention', '', 0).meta = { ...mention };
  } else if (kind === 'emoji') {
    const emoji =
      attributes['data-emoji-name'] || given || attributes['data-custom-emoji']?.split('/').at(-1) || 'emoji';
    state.pending += /^[\w+-]+$/.test(emoji) ? `:${emoji}:` : emoji;
  } else if (!hasContent || state.src.startsWith('</', state.pos + length)) {
    // A tag that we do not know is reduced to its text. One without any may at least have a name.
    state.pending += given ?? '';
  }
  return length;
}

export function tagRule(state: StateInline, silent: boolean): boolean {
  if (state.src[state.pos] !== '<') return false;
  const tag = matchAt(TAG, state, state.pos);
  if (tag) {
    state.pos += readTag(state, tag, silent);
    return true;
  }
  const earlier = matchAt(EARLIER_MENTION, state, state.pos) ?? matchAt(EARLIER_LINK, state, state.pos);
  if (!earlier) return false;
  const [text, target = '', label] = earlier;
  const { unescapeAll } = state.md.utils;
  if (!silent && label === undefined) {
    state.push('mention', '', 0).meta = { userId: target };
  } else if (!silent) {
    state.push('link_open', 'a', 1).attrSet('href', unescapeAll(target));
    state.push('text', '', 0).content = unescapeAll(label ?? '');
    state.push('link_close', 'a', -1);
  }
  state.pos += text.length;
  return true;
}
