import type { Clock, TaskContext } from '../base/system.ts';
import type { Tools } from '../model/tools.ts';
import type { Ledger } from '../store/ledger.ts';
import type { RequestBudget } from './request-budget.ts';

/** What it takes to call a tool. */
export interface ToolContext extends TaskContext {
  tools: Tools;
  budget: RequestBudget;
  ledger: Ledger;
  clock: Clock;
  /** The only conversations that may be read, if the user's policy names them. */
  readable?: string[];
}
