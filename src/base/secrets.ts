const SHORTEST_SECRET = 6;
const secrets = new Set<string>();

/** Servers and libraries quote what they were sent, so every secret that a run handles is blanked from its diagnostics. */
export function keepSecret(...values: (string | null | undefined)[]): void {
  for (const value of values) {
    if (value && value.length >= SHORTEST_SECRET) secrets.add(value).add(encodeURIComponent(value));
  }
}

export function redact(text: string): string {
  let result = text;
  for (const secret of secrets) result = result.replaceAll(secret, '[secret]');
  return result;
}

/** A server's words, on one line and of a length to quote. Blanked first, so that the cut cannot leave half a secret. */
export function excerpt(text: string): string {
  const line = redact(text).replace(/\s+/g, ' ').trim();
  return line.length > 500 ? `${line.slice(0, 500)}…` : line;
}
