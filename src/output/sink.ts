import { fstatSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { AppError, errorCode, messageOf } from '../base/errors.ts';

/** Whoever was reading has had enough, as `head` does. That is no failure. */
export class ReaderGone extends Error {}

export interface Sink {
  /** Resolves once the text has been handed on, so a slow reader slows the writer. */
  write(text: string): Promise<void>;
  close(): Promise<void>;
}

/** After an interrupt, a reader that takes nothing for this long is not waited for. */
const GRACE_MS = 200;

/** Whether the stream writes to a file that is not empty, as after the shell's `>>`. */
export function isAppending(stream: Writable): boolean {
  const stats = 'fd' in stream && typeof stream.fd === 'number' ? fstatSync(stream.fd) : undefined;
  return Boolean(stats?.isFile() && stats.size > 0);
}

export function streamSink(stream: Writable, interrupt?: AbortSignal): Sink {
  let failure: Error | undefined;
  // Errors reach the callback of each write; without a listener they would also crash the process.
  stream.on('error', () => {});
  return {
    write: (text) =>
      new Promise((resolve, reject) => {
        if (failure) return reject(failure);
        if (!text) return resolve();
        let timer: NodeJS.Timeout | undefined;
        const giveUpSoon = (): void => {
          timer = setTimeout(() => {
            failure = interrupt?.reason;
            reject(failure);
          }, GRACE_MS);
        };
        if (interrupt?.aborted) giveUpSoon();
        interrupt?.addEventListener('abort', giveUpSoon);
        stream.write(text, (error) => {
          clearTimeout(timer);
          interrupt?.removeEventListener('abort', giveUpSoon);
          if (!error) return resolve();
          failure = /EPIPE|ECONNRESET|EOF|ERR_STREAM_DESTROYED/.test(errorCode(error) ?? '')
            ? new ReaderGone()
            : new AppError(
                'failure',
                `The output could not be written: ${messageOf(error)}.`,
                'Check that the disk has free space.',
              );
          reject(failure);
        });
      }),
    close: async () => {},
  };
}
