import { safeLine } from '../../base/safe-text.ts';
import { count, grouped } from '../../base/text.ts';
import { type InboxSummary, inboxSectionOf, type ShownMessage, withUnanswered } from '../../model/records.ts';
import type { View } from '../printer.ts';
import { fullTime } from '../render/dates.ts';
import { SECTIONS, totalOf, unreadNote } from '../render/outline.ts';
import { MOST_LINES } from '../words.ts';
import { type Block, messageEntry, placeText } from './entries.ts';
import type { Parts } from './printer.ts';

// The layouts of `inbox` and `waiting`.

/** `unlisted` more are known only by their number. */
function firstLines(title: string, items: string[], unlisted = 0): string[] {
  const more = Math.max(0, items.length - MOST_LINES) + unlisted;
  const rest = more > 0 ? [count(more, 'more conversation')] : [];
  return [...items.slice(0, MOST_LINES), ...rest].map((item) => `${title}: ${item}`);
}

export function inboxLayout({ labels }: View, inbox: InboxSummary): Parts<ShownMessage> {
  const listed = new Map<string, number>();

  function blockOf(message: ShownMessage): Block {
    const { conversationId, mentionsMe } = message;
    listed.set(conversationId, (listed.get(conversationId) ?? 0) + 1);
    const section = inboxSectionOf(mentionsMe, labels.conversation(conversationId).conversationType);
    return { entries: [messageEntry(message, labels)], section: SECTIONS[section] };
  }

  function closing(): string[] {
    const unsearched = inbox.unsearched.map(
      ({ conversationId: id, count: amount }) =>
        `${placeText(id, labels)} (${count(amount, 'message')}); read ${safeLine(id)} --unread`,
    );
    const beyond = inbox.conversations
      .filter(({ conversationId, unread }) => (listed.get(conversationId) ?? 0) < unread)
      .map((entry) => `${placeText(entry.conversationId, labels)} (${unreadNote(entry)})`);
    return [
      ...(inbox.total > 0 ? [totalOf(inbox)] : []),
      ...firstLines('maybe unread', unsearched, inbox.moreUnsearched),
      ...firstLines('beyond the limit', beyond, inbox.moreConversations),
    ];
  }
  return { blocksOf: (messages) => messages.map(blockOf), closing };
}

export function waitingLayout({ labels }: View): Parts<ShownMessage> {
  function noteOn(record: ShownMessage): string | undefined {
    const { until, unanswered = [], unansweredCount = 0 } = record;
    if (until) return `until ${fullTime(new Date(until))}`;
    if (unansweredCount <= unanswered.length) return undefined;
    return `${grouped(unansweredCount)} unanswered: read ${labels.handle(record)}`;
  }

  function blockOf(record: ShownMessage): Block {
    const entries = withUnanswered(record, 0).map((message) => {
      const isHit = message.messageId === record.messageId;
      return { ...messageEntry(message, labels), record: isHit ? record : undefined, isHit };
    });
    return { entries, section: record.reason && SECTIONS[record.reason], isApart: true, note: noteOn(record) };
  }
  return { blocksOf: (records) => records.map(blockOf) };
}
