import type { Conversation, Labels, ShownMessage, User } from './records.ts';
import type { Identity } from './tools.ts';

// A backup's site. `export` decides what goes in each file, and `output/html` how it looks.

export const SITE_FOLDER = 'site';
/** The front page, and the first page of each conversation's folder. */
export const FRONT_PAGE = 'index.html';

/** A file that holds any words of a message also holds this, which is how `--prune` finds it. */
export function anchorOf(messageId: string): string {
  const short = messageId.replace(/^spaces\/|messages\//g, '');
  return `m-${short.replace(/[^\w./-]/g, (found) => `~${found.charCodeAt(0)}~`)}`;
}

export const anchorsIn = (text: string): string[] => text.match(/\bm-[\w./~-]+/g) ?? [];

/** What each page of a conversation says of it. */
export interface SitePlace extends Pick<Conversation, 'conversationId' | 'conversationType'> {
  /** Its folder in the site. */
  folder: string;
  title: string;
  /** The backup holds nothing of it from before this time. */
  since?: string;
  isUnfinished: boolean;
  /** Some of its quotes were held back by a policy. */
  hasWithheld: boolean;
}

export interface PageName {
  file: string;
  /** As `2027-01`, or `undated`. */
  month: string;
  /** From 1, within the month. */
  part: number;
}

/** A message, and the file of the page that it is on. */
export interface Located {
  message: ShownMessage;
  file: string;
}

export interface MonthPage extends PageName {
  earlier?: PageName;
  later?: PageName;
  /** Each thread together, where it began. */
  messages: ShownMessage[];
  /** The start of a thread that was too long for the page before, and goes on here. */
  continued?: Located;
  /** Threads of earlier months that had replies in this one, each with the first of those. */
  lateReplies: { start: ShownMessage; first: Located; count: number }[];
}

/** A file of messages for the search to read. */
export interface SearchFile {
  file: string;
  newestMs: number;
}

/** What the front page needs of a conversation. */
export interface SiteEntry {
  place: SitePlace;
  count: number;
  oldestMs?: number;
  newestMs?: number;
  /** In a chat that has no name: the others who wrote. */
  people: User[];
  searchFiles: SearchFile[];
}

export interface SiteFront {
  entries: (SiteEntry & { asOf?: string })[];
  asOf?: string;
  /** The backup is limited to some conversations. */
  isNarrowed: boolean;
  /** It has yet to list or to begin some conversations. */
  isUnfinished: boolean;
}

/** The text of each file. */
export interface SiteWriter {
  /** Changes whenever the same messages would be written otherwise. */
  edition: string;
  front(front: SiteFront): string;
  contents(place: SitePlace, pages: (PageName & { count: number })[], people: User[]): string;
  month(place: SitePlace, page: MonthPage): string;
  search(messages: Located[]): string;
}

export type SiteLabels = Pick<Labels, 'conversation' | 'person'>;
export type OpenSiteWriter = (owner: Identity, labels: SiteLabels) => Promise<SiteWriter>;
