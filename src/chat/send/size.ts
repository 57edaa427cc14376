import { usageError } from '../../base/errors.ts';
import { grouped } from '../../base/text.ts';

export const LARGEST_MESSAGE = 32_000;

export function checkSize(messageText: string, added = ''): void {
  const bytes = Buffer.byteLength(messageText);
  if (bytes <= LARGEST_MESSAGE) return;
  throw usageError(
    `The message is ${grouped(bytes)} bytes${added}, and Chat takes 32,000 at most.`,
    'Shorten it, or have `send --split` post it in parts.',
  );
}
