import { type JsonObject, withoutEmpty } from '../base/json.ts';
import { Exit, hasExitCode } from '../base/problem.ts';
import { isMessage } from '../base/record-shapes.ts';
import type { Message } from '../base/records.ts';
import { formatBound } from '../base/time.ts';
import type { TypedRange } from '../base/time-input.ts';
import type { CallOptions, Page } from '../base/tools.ts';
import { type Caller, pageOf } from './caller.ts';
import { MESSAGE_FACTS } from './history.ts';
import type { Listing, PageRequest } from './paging/listing.ts';

/** The service's search parameters, apart from the times. */
export interface SearchParameters extends JsonObject {
  keywords?: string[];
  conversationId?: string;
  sender?: string;
  isUnread?: boolean;
  hasLink?: boolean;
  mentionsMe?: boolean;
  hasAttachment?: boolean;
  conversationIncludesUser?: string;
  spaceDisplayNames?: string[];
  conversationTypes?: string[];
}

function rejectsAttachmentFilter(error: unknown): boolean {
  return hasExitCode(error, Exit.usage) || (hasExitCode(error, Exit.failure) && /has_?attachment/i.test(error.message));
}

/** A search as the service runs it. Each source is one conversation, searched in place of the named spaces. */
export function searchListing(
  caller: Caller,
  parameters: SearchParameters,
  range: TypedRange,
  purpose?: CallOptions['purpose'],
): Listing<Message> {
  let sendsAttachmentFilter = parameters.hasAttachment;

  async function fetch(request: PageRequest): Promise<Page<Message>> {
    const { source, token, size, signal } = request;
    const hasAttachment = sendsAttachmentFilter;
    const searchParameters = withoutEmpty({
      ...parameters,
      ...(source && { conversationId: source, spaceDisplayNames: undefined }),
      hasAttachment,
      startTime: formatBound(request.range.since),
      endTime: formatBound(request.range.until),
    });
    const call = {
      name: 'search_messages',
      arguments: withoutEmpty({ searchParameters, pageSize: size, pageToken: token }),
    };
    try {
      return pageOf(await caller.tools.call(call, { signal, purpose }), 'messages', isMessage);
    } catch (error) {
      if (!hasAttachment || !rejectsAttachmentFilter(error)) throw error;
      sendsAttachmentFilter = false;
      return fetch(request);
    }
  }

  return { fetch, largestPage: 100, query: ['search', withoutEmpty(parameters)], range, ...MESSAGE_FACTS };
}
