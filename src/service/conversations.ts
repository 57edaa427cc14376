import { AppError } from '../base/errors.ts';
import { withoutEmpty } from '../base/json.ts';
import { isConversation } from '../model/record-shapes.ts';
import type { Conversation } from '../model/records.ts';
import type { CallOptions, Page } from '../model/tools.ts';
import { EVERYTHING, type Listing, type PageRequest } from '../paging/listing.ts';
import { collect, paginate } from '../paging/paginate.ts';
import type { ToolContext } from './context.ts';
import { pageOf, withSureEnd } from './page.ts';

const LARGEST_CONVERSATION_PAGE = 1000;

export interface ConversationFilter {
  query?: string;
  participants?: string[];
  types?: string[];
}

export function conversationListing(
  context: ToolContext,
  filter: ConversationFilter,
  { purpose, pageSize = LARGEST_CONVERSATION_PAGE }: { purpose?: CallOptions['purpose']; pageSize?: number } = {},
): Listing<Conversation> {
  const { query, participants, types = [] } = filter;

  // The service may give no page token however many there are, so a full page without one is never the whole list.
  async function fetch({ token, signal }: PageRequest, size: number): Promise<Page<Conversation>> {
    const args = withoutEmpty({ spaceNameQuery: query, participants, pageSize: size, pageToken: token });
    let dropped = 0;
    async function ask(): Promise<Page<Conversation>> {
      const result = await context.tools.call({ name: 'search_conversations', arguments: args }, { signal, purpose });
      dropped = result.dropped ?? 0;
      return pageOf(result, 'conversations', isConversation);
    }
    const isUnfiltered = !query && !participants?.length;
    const isFirstPage = ({ records }: Page<Conversation>): boolean => !token && records.length > 0;
    const page = await withSureEnd(ask, { size, expectsRecords: isUnfiltered || token !== undefined }, isFirstPage);
    if (token || page.next || page.records.length + dropped < size) return page;
    if (size < LARGEST_CONVERSATION_PAGE) return fetch({ signal, size, range: {} }, LARGEST_CONVERSATION_PAGE);
    const whyIncomplete = new AppError(
      'failure',
      'The service gave its maximum of 1,000 conversations and no way to page on, so there may be more.',
      'Narrow the list by name or participant.',
    );
    return { ...page, whyIncomplete: page.whyIncomplete ?? whyIncomplete };
  }

  return {
    fetch: (request) => fetch(request, Math.min(pageSize, LARGEST_CONVERSATION_PAGE)),
    largestPage: LARGEST_CONVERSATION_PAGE,
    idOf: (conversation) => conversation.conversationId,
    query: ['conversations', query, participants, types],
    keep: (records) =>
      records.filter((record) => types.length === 0 || types.includes(String(record.conversationType))),
  };
}

export function allConversations(
  context: ToolContext,
  filter: ConversationFilter,
  purpose: CallOptions['purpose'],
): Promise<Page<Conversation>> {
  return collect(paginate(context, conversationListing(context, filter, { purpose }), EVERYTHING));
}
