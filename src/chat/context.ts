import type { Archive } from '../archive/archive.ts';
import type { Cache } from '../base/cache.ts';
import type { Clock, Worksite } from '../base/system.ts';
import type { User } from '../model/records.ts';
import type { Identity, Tools } from '../model/tools.ts';
import type { RequestBudget } from '../service/request-budget.ts';
import type { Config } from './config/config.ts';
import type { Directory } from './names/directory.ts';
import type { HandleBook } from './names/handle-book.ts';
import type { Policy } from './policy/policy.ts';

/** What it takes to call a tool. */
export interface ToolContext extends Worksite {
  tools: Tools;
  budget: RequestBudget;
  clock: Clock;
  policy?: Policy;
}

/** What the client's operations work with. */
export interface ChatContext extends ToolContext {
  source: 'service' | 'demo' | 'archive';
  /** The endpoint's origin, or else the same as `source`. */
  origin: string;
  /** The time by the server's clock, or by ours until it has answered. */
  serverNow(): number;
  /** What the server's clock said at this time by ours. */
  serverTimeOf(ms: number): number;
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
