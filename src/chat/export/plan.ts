import type { ConversationState, Copy } from '../../archive/format.ts';
import type { ExportWriter, Slot } from '../../archive/writer.ts';
import { formatBound, fromMs, type Instant, latest, parseInstant, SECOND_MS } from '../../base/time.ts';
import type { Conversation } from '../../model/records.ts';
import { hasMoved } from '../../sync/activity.ts';
import { isTopUp } from './latest-page.ts';
import { widest } from './scope.ts';

/** Messages sent at nearly the same time can be stored out of order, so the newest few are asked for again. */
const OVERLAP = fromMs(5 * SECOND_MS);

/** The work on one conversation: its state, with the gaps to fill in the copy or the draft. */
export interface Job {
  conversation: Conversation;
  state: ConversationState;
  slot: Slot;
}

export function emptyCopy(conversation: Conversation, from: Instant | undefined): Copy {
  const since = formatBound(from);
  return { bytes: 0, count: 0, since, activity: conversation.lastActiveTimestamp, missing: [{ since }] };
}

/** Adds a gap for what may be new, and one for what a wider --since takes in. */
function withGaps(copy: Copy, conversation: Conversation, since: Instant | undefined): Copy {
  const missing = [...copy.missing];
  const [start, newest] = [parseInstant(copy.since), parseInstant(copy.newest)];
  const activity = conversation.lastActiveTimestamp;
  const willReadNewest = missing.some(isTopUp);
  if ((!activity || hasMoved(conversation, copy.activity)) && !willReadNewest) {
    missing.push({ since: formatBound(latest(start, newest && newest - OVERLAP)) });
  }
  const wider = widest(start, since);
  if (wider !== start) missing.push({ since: formatBound(wider), until: copy.since });
  return { ...copy, since: formatBound(wider), activity, missing };
}

/** What there is to read of a conversation; undefined when it is up to date. `refresh` names the refresh under way. */
export function planJob(
  writer: ExportWriter,
  conversation: Conversation,
  since: Instant | undefined,
  { refresh, mayReadAll }: { refresh?: string; mayReadAll: boolean },
): Job | undefined {
  const { conversationId } = conversation;
  const stored = writer.states.get(conversationId);
  const from = stored ? widest(parseInstant(stored.copy.since), since) : since;
  const fresh = { ...emptyCopy(conversation, from), refresh };
  if (!stored) return { conversation, slot: 'copy', state: { conversationId, name: '', copy: fresh } };

  if ((refresh && stored.copy.refresh !== refresh) || (mayReadAll && stored.copy.withheld)) {
    const { draft } = stored;
    const canGoOn = draft && draft.refresh === refresh;
    return {
      conversation,
      slot: 'draft',
      state: { ...stored, draft: canGoOn ? withGaps(draft, conversation, from) : fresh },
    };
  }
  const copy = withGaps(stored.copy, conversation, since);
  return copy.missing.length > 0 ? { conversation, slot: 'copy', state: { ...stored, copy } } : undefined;
}
