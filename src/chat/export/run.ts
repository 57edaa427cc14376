import type { ExportWriter } from '../../archive/writer.ts';
import type { Instant } from '../../base/time.ts';
import type { ChatContext } from '../context.ts';
import type { Outcome } from './outcome.ts';
import type { ExportReader } from './reader.ts';

export interface ExportProgress {
  conversations: number;
  /** How many of the conversations are done. */
  done: number;
  added: number;
  /** Held messages that were found changed, gone or back. */
  updated: number;
}

/** What the steps of one export share. */
export interface ExportRun {
  chat: ChatContext;
  writer: ExportWriter;
  reader: ExportReader;
  /** When the conversations were listed, by the server's clock. */
  listedAt: Instant;
  /** How far back its conversations are to be copied. */
  since?: Instant;
  /** Names the refresh that it is part of. */
  refresh?: string;
  pageSize?: number;
  progress: ExportProgress;
  outcome: Outcome;
}
