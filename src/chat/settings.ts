import type { Approver } from '../base/approval.ts';
import type { Clock, Env } from '../base/system.ts';
import type { ToolResult } from '../model/tools.ts';
import type { Limits } from '../service/request-budget.ts';
import type { Config } from './config/config.ts';

/** How a client tells its user what is going on. */
export interface ClientEvents {
  /** Something worth knowing that is not data. */
  notify(text: string): void;
  /** A line for each request and reply. */
  trace(line: string): void;
  /** Why nothing will happen for a while. */
  onWait(reason: string, ms: number): void;
  /** A request has begun. */
  onRequest(result: Promise<ToolResult>): void;
  /** Work that needs no request has begun, and may take a while. */
  onWork(work: Promise<unknown>, describe: () => string): void;
  approver: Approver;
}

export interface ClientSettings extends Limits, Partial<ClientEvents> {
  /** For the token, the proxy, and the folders of accounts and cached names. */
  env: Env;
  /** The name under which the ledger lists this client's requests. */
  command?: string;
  /** Read from the usual places if it is left out. */
  config?: Config;
  /** The folder of an export to answer from, in place of the service. */
  archive?: string;
  demo?: boolean;
  /** In the demo, writes take effect in memory, where they would otherwise throw a `DryRunStop`. */
  demoWrites?: boolean;
  /** Makes look-ups only. Any other call throws a `DryRunStop`. */
  dryRun?: boolean;
  account?: string;
  endpoint?: string;
  quotaProject?: string;
  timeoutMs?: number;
  clock?: Clock;
  /** Stops whatever the client is doing. */
  signal?: AbortSignal;
}
