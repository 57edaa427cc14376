import type { StateInline } from 'markdown-it';

// An address is taken whole before Markdown sees it, or `/__init__.py` would lose its underscores to bold type.

const SCHEME = /[a-z][a-z0-9+.-]{0,30}$/i;
const REST = /:\/\/(?:\\[!-/:;=?@[-`{-~]|[^\s<>`"“”、。，（）「」])+/y;
const CLOSERS: Record<string, string> = { ')': '(', ']': '[', '}': '{' };
const PUNCTUATION = ".,;:!?'\\";
export const BARE_ADDRESS = /\b[a-z][a-z0-9+.-]{0,30}:\/\/[^\s<>`"“”、。，（）「」]+/gi;

/** Without the bracket that it stands in, and what ends the sentence or closes one of `markers`. */
export function trimAddress(text: string, markers = ''): string {
  const open: Record<string, number> = { '(': 0, '[': 0, '{': 0 };
  let end = 0;
  for (; end < text.length; end++) {
    const character = text.charAt(end);
    const opener = CLOSERS[character];
    if (character in open) open[character] = (open[character] ?? 0) + 1;
    if (opener && !open[opener]) break;
    if (opener) open[opener] = (open[opener] ?? 0) - 1;
  }
  const isMarker = (at: number): boolean => markers.includes(text.charAt(at)) && text[at - 1] !== '\\';
  while (end > 0 && (PUNCTUATION.includes(text.charAt(end - 1)) || isMarker(end - 1))) end--;
  return text.slice(0, end);
}

const openMarkers = new WeakMap<StateInline['delimiters'], { counted: number; open: Map<string, number> }>();

/** The emphasis markers that are open here, counted as the parser goes so that a long body stays linear. */
function markersOpenIn({ delimiters }: StateInline): string {
  const tally = openMarkers.get(delimiters) ?? { counted: 0, open: new Map<string, number>() };
  openMarkers.set(delimiters, tally);
  for (const { marker, open, close } of delimiters.slice(tally.counted)) {
    const character = String.fromCharCode(marker);
    const before = tally.open.get(character) ?? 0;
    tally.open.set(character, close && before > 0 ? before - 1 : before + Number(open));
  }
  tally.counted = delimiters.length;
  return [...tally.open].flatMap(([character, count]) => (count > 0 ? character : [])).join('');
}

/** The parser stops at the colon, with the scheme already among its pending text. */
export function addressRule(state: StateInline, silent: boolean): boolean {
  REST.lastIndex = state.pos;
  if (silent || !state.src.startsWith('://', state.pos)) return false;
  const scheme = SCHEME.exec(state.pending.slice(-31))?.[0];
  const rest =
    scheme && trimAddress(REST.exec(state.src)?.[0].slice(0, state.posMax - state.pos) ?? '', markersOpenIn(state));
  if (!scheme || !rest || rest.length <= '://'.length) return false;
  state.pending = state.pending.slice(0, -scheme.length);
  // The service escapes punctuation in an address as it does elsewhere.
  state.push('address', '', 0).content =
    scheme + rest.replace(/\\([!-/:-@[-`{-~])|&amp;/g, (_, escaped) => escaped ?? '&');
  state.pos += rest.length;
  return true;
}

/** Underscores inside a path, file name or e-mail address are part of it. */
export function underscoreRule(state: StateInline, silent: boolean): boolean {
  const { src, pos, posMax } = state;
  if (src[pos] !== '_') return false;
  let end = pos;
  while (end < posMax && src[end] === '_') end++;
  const [before, after] = [src.slice(Math.max(0, pos - 2), pos), src.slice(end, end + 2)];
  if (!(/(\S[.=?&#@-]|\/)$/.test(before) && /^\w/.test(after)) && !(/\w$/.test(before) && /^([.@-]\w|\/)/.test(after)))
    return false;
  if (!silent) state.pending += src.slice(pos, end);
  state.pos = end;
  return true;
}
