import type { ArchiveStore } from '../archive/store.ts';
import { AppError } from '../base/errors.ts';
import { effectOf, type ToolCall, type Tools } from '../model/tools.ts';
import type { Policy } from './policy/policy.ts';

/** Stands in for calls that a dry run or the demo did not make. */
export class DryRunStop extends Error {
  readonly calls: ToolCall[];

  constructor(calls: ToolCall[]) {
    super('The call was not made.');
    this.calls = calls;
  }
}

/** The guard turned a call away, so it never left. */
export class CallRefused extends AppError {}

export const readOnlyExport = (): AppError =>
  new CallRefused('usage', 'An export can only be read.', 'Run the command without --archive.');

/** What becomes of a write: it is made, or only shown as in a dry run, or refused. */
export type Writes = 'made' | 'shown' | 'refused';

export interface Rules {
  writes: Writes;
  isDryRun: boolean;
  policy?: Policy;
}

/** Every call that the client makes passes here. Only a real run against the service may write, and only by the policy. */
export function guard(tools: Tools, { writes, isDryRun, policy }: Rules): Tools {
  return {
    async call(call, options) {
      policy?.checkCall(call);
      const isWrite = effectOf(call.name) !== 'read';
      if (isWrite && writes === 'refused') throw readOnlyExport();
      const isHeldBack = isWrite ? isDryRun || writes === 'shown' : isDryRun && options?.purpose !== 'lookup';
      if (isHeldBack) throw new DryRunStop([call]);
      const result = await tools.call(call, options);
      return policy?.readableResult(call, result, options?.raw) ?? result;
    },
    async catalogue(cursor, options) {
      if (isDryRun) throw new DryRunStop([{ name: 'tools/list', arguments: {} }]);
      return tools.catalogue(cursor, options);
    },
  };
}

/** An archive is also read past the tools. */
export async function guardStore(store: ArchiveStore, policy: Policy | undefined): Promise<ArchiveStore> {
  return policy?.rules.read ? (await import('./policy/store.ts')).readableStore(store, policy) : store;
}
