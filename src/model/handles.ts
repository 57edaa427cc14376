import { digest } from '../base/text.ts';

/** Without i, l, o and u, which are misread. */
const DIGITS = '0123456789abcdefghjkmnpqrstvwxyz';
/** A billion handles: with 10,000 messages shown in a month, one handle in 100,000 fits two. */
const LENGTH = 6;

export const looksLikeHandle = (text: string): boolean => /^%[0-9a-z]+$/i.test(text);

/** A message's short name. It depends on the ID alone, so nothing that is listed later can change what it means. */
export function handleOf(messageId: string): string {
  const bits = Number.parseInt(digest(messageId, 8), 16);
  let handle = '%';
  for (let at = 0; at < LENGTH; at++) handle += DIGITS[(bits >>> (5 * at)) & 31];
  return handle;
}

export function normalHandle(typed: string): string {
  return typed.toLowerCase().replaceAll('o', '0').replace(/[il]/g, '1');
}
