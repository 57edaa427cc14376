import { AppError } from '../base/errors.ts';
import { effectOf, type ToolCall, type Tools } from '../model/tools.ts';
import type { ChatContext } from './context.ts';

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

/** Every call that the client makes passes here. Only a real run against the service may write. */
export function guard(tools: Tools, source: ChatContext['source'], isDryRun: boolean): Tools {
  return {
    async call(call, options) {
      const isWrite = effectOf(call.name) !== 'read';
      if (isWrite && source === 'archive') {
        throw new CallRefused('usage', 'An export can only be read.', 'Run the command without --archive.');
      }
      const isHeldBack = isWrite ? isDryRun || source === 'demo' : isDryRun && options?.purpose !== 'lookup';
      if (isHeldBack) throw new DryRunStop([call]);
      return tools.call(call, options);
    },
    async catalogue(cursor, options) {
      if (isDryRun) throw new DryRunStop([{ name: 'tools/list', arguments: {} }]);
      return tools.catalogue(cursor, options);
    },
  };
}
