import type { ToolCall, Tools } from '../base/tools.ts';

/** Ends a run in place of the calls that it was about to make. */
export class Rehearsal extends Error {
  readonly calls: ToolCall[];

  constructor(calls: ToolCall[]) {
    super('The call was not made.');
    this.calls = calls;
  }
}

/** Tools that make look-ups, and stop at the first call that does the command's work. */
export function dryRun(tools: Tools): Tools {
  return {
    call: async (call, options) =>
      options?.purpose === 'lookup' ? tools.call(call, options) : Promise.reject(new Rehearsal([call])),
    catalogue: () => Promise.reject(new Rehearsal([{ name: 'tools/list', arguments: {} }])),
    senders: tools.senders?.bind(tools),
  };
}
