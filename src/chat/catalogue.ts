import { isToolDescription } from '../base/record-shapes.ts';
import type { ToolDescription } from '../base/records.ts';
import { type Caller, pageOf } from './caller.ts';
import type { Listing } from './paging/listing.ts';

export function toolListing(caller: Caller): Listing<ToolDescription> {
  return {
    fetch: async ({ token }) => pageOf(await caller.tools.catalogue(token), 'tools', isToolDescription),
    largestPage: Number.POSITIVE_INFINITY,
    idOf: (tool) => tool.name,
    query: ['tools'],
  };
}
