import type { Cache } from '../base/cache.ts';
import type { Clock } from '../base/system.ts';
import type { Identity, Tools } from '../model/tools.ts';
import type { RequestBudget } from '../service/request-budget.ts';
import type { Directory } from './names/directory.ts';

/** What it takes to call a tool. */
export interface ToolContext {
  tools: Tools;
  budget: RequestBudget;
  clock: Clock;
  signal: AbortSignal;
  /** Tells the user something that is not data. */
  notify(text: string): void;
}

/** What the client's operations work with. */
export interface ChatContext extends ToolContext {
  source: 'service' | 'demo' | 'archive';
  /** The endpoint's origin, or else the same as `source`. */
  origin: string;
  /** The time by the server's clock, or by ours until it has answered. */
  serverNow(): number;
  /** Whose Chat this is, as far as the credentials say. */
  identity: Identity;
  directory: Directory;
  cache: Cache;
  /** In a dry run, look-ups that do not change the call shown are left out. */
  isDryRun: boolean;
}
