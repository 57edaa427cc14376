import type { ExportWriter } from '../../archive/writer.ts';
import {
  formatInstant,
  fromMs,
  type Instant,
  isNewestFirst,
  latest,
  MINUTE_MS,
  parseInstant,
} from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { timeOf } from '../../model/records.ts';
import type { ToolContext } from '../context.ts';
import { Chain } from '../paging/chain.ts';
import { searchListing } from '../search.ts';

const INDEX_DELAY = fromMs(5 * MINUTE_MS);

/**
 * That a reply in an old thread moves its conversation's last activity is only a guess. So one search looks for
 * messages that the export lacks, and their conversations stop counting as idle. Returns those conversations.
 */
export async function wakeQuietConversations(
  context: ToolContext,
  writer: ExportWriter,
  checkedTo: Instant,
  idleCount: number,
): Promise<Set<string>> {
  const listing = searchListing(context, {}, { since: checkedTo - INDEX_DELAY });
  const chain = new Chain(listing, {});
  let woken = new Set<string>();
  let reached = checkedTo;

  for (let pages = 0; chain.position; pages++) {
    // By now it is cheaper to ask each conversation.
    if (pages > idleCount) {
      woken = new Set(writer.states.keys());
      break;
    }
    const { records } = await chain.advance(listing.largestPage, context.signal);
    for (const message of records) {
      const copy = writer.states.get(conversationIdOf(message.messageId))?.copy;
      const heldTo = parseInstant(copy?.newest ?? copy?.since) ?? 0n;
      if (copy && timeOf(message) > heldTo) woken.add(conversationIdOf(message.messageId));
    }
    const times = records.map(timeOf);
    reached = latest(reached, ...times) ?? reached;
    if (times.length > 1 && isNewestFirst(times) && times.some((time) => time <= checkedTo)) break;
  }

  for (const id of woken) {
    const state = writer.states.get(id);
    if (state) await writer.saveState({ ...state, copy: { ...state.copy, activity: undefined } });
  }
  await writer.saveManifest({ checkedTo: formatInstant(reached) });
  return woken;
}
