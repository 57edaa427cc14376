import type { EnumValue, Message } from '../../model/records.ts';

// What the site's files tell its search. A page on the disk cannot fetch data, so each search file is a script that
// calls one function.

export const RECEIVER = 'chatmcpSearchFile';

/** The parts of a message that a query can ask about, other than its text. */
export type Extras = Pick<Message, 'attachments' | 'quotedMessageMetadata' | 'previous' | 'removed' | 'threadedReply'>;

/** `page` and `sender` are places in the file's lists. `time` is as the pages show it, in their zone. */
export type Row = [
  ms: number,
  time: string,
  page: number,
  anchor: string,
  sender: number,
  body: string,
  extras?: Extras,
];

/** `word` is what `from:` also calls them. */
export type Sender = [name: string, address: string, word?: 'me' | 'apps'];

export interface SearchData {
  pages: string[];
  senders: Sender[];
  /** The names of those who are mentioned, by their IDs. */
  names: [userId: string, name: string][];
  rows: Row[];
}

/** On the front page. */
export interface SearchedPlace {
  folder: string;
  title: string;
  type?: EnumValue;
  files: [name: string, newestMs: number][];
}
