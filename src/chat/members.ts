import { type JsonObject, withoutEmpty } from '../base/json.ts';
import { isMembership } from '../base/record-shapes.ts';
import type { CallOptions } from '../base/tools.ts';
import { type Caller, pageOf } from './caller.ts';
import type { Listing } from './paging/listing.ts';

export function memberListing(
  caller: Caller,
  conversationId: string,
  purpose?: CallOptions['purpose'],
): Listing<JsonObject> {
  return {
    async fetch({ token, size, signal }) {
      const args = withoutEmpty({ conversationId, pageSize: size, pageToken: token });
      const result = await caller.tools.call({ name: 'list_memberships', arguments: args }, { signal, purpose });
      return pageOf(result, 'memberships', isMembership);
    },
    largestPage: 50,
    // No field is known to be a membership's ID.
    idOf: (membership) => JSON.stringify(membership),
    query: ['members', conversationId],
  };
}
