import { isObject, type JsonObject, listOf, withoutEmpty } from '../base/json.ts';
import { isMembership } from '../model/record-shapes.ts';
import type { CallOptions, Page } from '../model/tools.ts';
import type { Listing, PageRequest } from '../paging/listing.ts';
import { rejectsField, unreadable } from './advice.ts';
import type { ToolContext } from './context.ts';
import { pageOf, withSureEnd } from './page.ts';

function groupsIn({ groupMemberships }: JsonObject): JsonObject[] {
  if (!Array.isArray(groupMemberships ?? [])) throw unreadable('its groups are not a list');
  return listOf(groupMemberships).map((group) => ({ ...(isObject(group) ? group : { group }), isGroup: true }));
}

/** People and apps; and Google Groups too, unless the list is only wanted for its names. */
export function memberListing(
  context: ToolContext,
  conversationId: string,
  purpose?: CallOptions['purpose'],
): Listing<JsonObject> {
  let includeGroups = !purpose;

  async function fetch(request: PageRequest): Promise<Page<JsonObject>> {
    const { token, size, signal } = request;
    const args = withoutEmpty({ conversationId, includeGroups, pageSize: size, pageToken: token });
    async function ask(): Promise<Page<JsonObject>> {
      const result = await context.tools.call({ name: 'list_memberships', arguments: args }, { signal, purpose });
      const page = pageOf(result, 'memberships', isMembership);
      return { ...page, records: [...page.records, ...groupsIn(result.data)] };
    }
    try {
      return await withSureEnd(ask, { size, expectsRecords: true });
    } catch (error) {
      if (!args.includeGroups || !rejectsField(error, /include_?groups/i)) throw error;
      includeGroups = false;
      return fetch(request);
    }
  }

  // No field is known to be a membership's ID.
  return {
    fetch,
    largestPage: 50,
    idOf: (membership) => JSON.stringify(membership),
    query: ['members', conversationId],
  };
}
