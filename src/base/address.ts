import { usageError } from './errors.ts';

function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}

/** An address that may be trusted with a secret. */
export function parseSecureUrl(text: string, what: string): URL {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (url?.username || url?.password) {
    throw usageError(`${what} holds a user name or password.`, 'Give the address without them.');
  }
  if (url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url))) return url;
  throw usageError(
    `${what} "${text}" is not an HTTPS or loopback address.`,
    'Give an https:// address. Plain http:// is allowed only for localhost, 127.0.0.1 and [::1].',
  );
}
