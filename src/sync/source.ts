import type { Instant, Range } from '../base/time.ts';
import type { Place } from '../model/links.ts';
import type { Conversation, Message } from '../model/records.ts';
import type { Page, Pages } from '../model/tools.ts';
import type { Progress } from './position.ts';

export interface ConversationList {
  conversations: Conversation[];
  /** The service left some out, and gave no way to ask for them. */
  isCut: boolean;
  /** When it was made. */
  listedAt: Instant;
}

export interface OthersRead {
  readAt: Instant;
  /** The new ones, oldest first, without their text. */
  messages: Message[];
}

/** Where `changes` gets its answers. */
export interface ChangeSource {
  /** A time that the server has surely reached. */
  now(): Instant;
  conversations(): Promise<ConversationList>;
  /** The newest page of the messages sent before `until`, newest first. */
  latest(place: Place, until: Instant | undefined): Promise<Page<Message>>;
  /** All the messages of a period, oldest first. */
  history(place: Place, period: Range): Pages<Message>;
  /** What Google's search finds in a period, in any conversation, one page for each request. */
  search(period: Range): Pages<Message>;
  /** A read that another process began after `laterThan`, if it shows that no new message here is wanted. */
  unwanted?(conversation: Conversation, progress: Progress, laterThan: Instant): Promise<OthersRead | undefined>;
}
