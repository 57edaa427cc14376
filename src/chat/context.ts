import type { Archive } from '../archive/archive.ts';
import type { Cache } from '../base/cache.ts';
import type { User } from '../model/records.ts';
import type { Identity } from '../model/tools.ts';
import type { ToolContext } from '../service/context.ts';
import type { ServerClock } from '../service/server-clock.ts';
import type { Config } from './config/config.ts';
import type { Directory } from './names/directory.ts';
import type { HandleBook } from './names/handle-book.ts';
import type { Policy } from './policy/policy.ts';

/** What the client's operations work with. */
export interface ChatContext extends ToolContext {
  policy?: Policy;
  source: 'service' | 'demo' | 'archive';
  /** The endpoint's origin, or else the same as `source`. */
  origin: string;
  serverClock: ServerClock;
  /** Whose Chat this is, as far as the credentials say. */
  identity: Identity;
  /** The export that answers in the service's place. Unlike the service, it takes a whole query. */
  archive?: Archive;
  /** Everyone who wrote, where that is known without asking. */
  senders?(): User[];
  directory: Directory;
  handles: HandleBook;
  config: Config;
  cache: Cache;
  /** In a dry run, look-ups that do not change the call shown are left out. */
  isDryRun: boolean;
}
