const BIDI_CONTROLS = '\\u061c\\u200e\\u200f\\u202a-\\u202e\\u2066-\\u2069';
const UNSAFE = new RegExp(`\\r\\n?|[\\x00-\\x08\\x0b-\\x1f\\x7f-\\x9f\\u2028\\u2029${BIDI_CONTROLS}]`, 'g');
const UNSAFE_IN_JSON = new RegExp(`[\\x7f-\\x9f\\u2028\\u2029${BIDI_CONTROLS}]`, 'g');
const CONTROL_PICTURES = 0x2400;

function harmless(found: string): string {
  const code = found.charCodeAt(0);
  if (found[0] === '\r' || code === 0x2028 || code === 0x2029) return '\n';
  if (code < 0x20) return String.fromCharCode(CONTROL_PICTURES + code);
  return code <= 0x9f ? '\ufffd' : '';
}

/** Text that cannot drive a terminal or reorder what stands around it. Line breaks and tabs stay. */
export function safeText(text: string): string {
  return text.replace(UNSAFE, harmless);
}

export function safeLine(text: string): string {
  return safeText(text).replace(/[\n\t]+/g, ' ');
}

/** The same value to any parser. JSON.stringify alone lets through some characters that terminals obey. */
export function safeJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    UNSAFE_IN_JSON,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
