import type { Writable } from 'node:stream';
import { Exit, errorCode, messageOf, Problem } from '../base/problem.ts';

/** Whoever was reading has had enough, as `head` does. That is no failure. */
export class ReaderGone extends Error {}

export interface Sink {
  /** Resolves once the text has been handed on, so a slow reader slows the writer. */
  write(text: string): Promise<void>;
  close(): Promise<void>;
}

export function streamSink(stream: Writable): Sink {
  let failure: Error | undefined;
  // Errors reach the callback of each write; without a listener they would also crash the process.
  stream.on('error', () => {});
  return {
    write: (text) =>
      new Promise((resolve, reject) => {
        if (failure) return reject(failure);
        if (!text) return resolve();
        stream.write(text, (error) => {
          if (!error) return resolve();
          failure = /EPIPE|ECONNRESET|EOF|ERR_STREAM_DESTROYED/.test(errorCode(error) ?? '')
            ? new ReaderGone()
            : new Problem(
                Exit.failure,
                `The output could not be written: ${messageOf(error)}.`,
                'Check the free space where it goes.',
              );
          reject(failure);
        });
      }),
    close: async () => {},
  };
}
