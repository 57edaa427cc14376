import { groupBy } from '../../base/collections.ts';
import { linesAsText } from '../../model/body/body.ts';
import type { ShownMessage } from '../../model/records.ts';
import { groupThreads, messagesIn, type Thread } from '../../model/threads.ts';
import type { Printer, Setting, View } from '../printer.ts';
import { type Column, columnsFor, fieldColumn } from '../render/columns.ts';
import { durationWords, NOUNS, replyCount } from '../words.ts';
import { inboxLayout, waitingLayout } from './catching-up.ts';
import { type Block, type Entry, messageEntry, rowEntry } from './entries.ts';
import { middleFirst } from './fit.ts';
import { layoutPrinter, type Parts } from './printer.ts';

function historyLayout({ labels, flat }: View): Parts<ShownMessage> {
  let named: string | undefined;
  const threadsOf = (messages: ShownMessage[]): ShownMessage[][] =>
    flat ? messages.map((message) => [message]) : groupThreads(messages, labels);
  const entryOf = (message: ShownMessage): Entry => ({
    ...messageEntry(message, labels),
    isHit: message.messageId === named,
  });
  return {
    arrange(messages, namedId) {
      named = namedId;
      return threadsOf(messages).flat();
    },
    blocksOf: (messages) => threadsOf(messages).map((thread) => ({ entries: thread.map(entryOf) })),
    inTurn: middleFirst,
  };
}

function contextLayout({ labels }: View): Parts<ShownMessage> {
  return {
    blocksOf: (messages) =>
      [...groupBy(messages, ({ stretch }) => stretch).values()].map((stretch) => ({
        entries: stretch.map((message) => messageEntry(message, labels)),
        isApart: true,
      })),
  };
}

function messageLayout(view: View): Parts<ShownMessage> {
  if (view.transcript === 'history') return historyLayout(view);
  if (view.transcript === 'context') return contextLayout(view);
  if (view.transcript === 'waiting') return waitingLayout(view);
  if (view.inbox) return inboxLayout(view, view.inbox);
  return { blocksOf: (messages) => messages.map((message) => ({ entries: [messageEntry(message, view.labels)] })) };
}

function threadLayout({ labels }: View): Parts<Thread> {
  function noteOn(thread: Thread, shown: number): string | undefined {
    const { first, replies, minutesToReply } = thread;
    const unshown = replies + 1 - shown;
    if (unshown === 0) return undefined;
    const answer = minutesToReply === undefined ? 'no answer' : `answered in ${durationWords(minutesToReply)}`;
    return `${replyCount(replies)}, ${answer}; for the other ${unshown}: read ${labels.handle(first)}`;
  }

  function blockOf(thread: Thread): Block {
    const entries = messagesIn(thread).map((message, index) => ({
      ...messageEntry(message, labels),
      record: index === 0 ? thread : undefined,
      threadId: thread.first.messageId,
      isReply: index > 0,
    }));
    return { entries, note: noteOn(thread, entries.length) };
  }
  return { blocksOf: (threads) => threads.map(blockOf) };
}

function rowLayout<T extends object>(columns: Column<T>[]): Parts<T> {
  const titles = columns.map(({ title }) => title);
  const entryOf = (record: T): Entry =>
    rowEntry(record, titles, () => columns.map(({ cell }) => linesAsText(cell(record))));
  return { blocksOf: (records) => records.map((record) => ({ entries: [entryOf(record)] })) };
}

function partsFor(view: View): Parts<never> {
  const columns = columnsFor(view);
  if (columns) return rowLayout(columns) as Parts<never>;
  return (view.key === 'threads' ? threadLayout(view) : messageLayout(view)) as Parts<never>;
}

export function compactPrinter(view: View): Printer<object> {
  const layout = { ...partsFor(view), noun: NOUNS[view.key], seeMore: view.seeMore };
  return layoutPrinter(layout, view.maxChars ?? 0) as Printer<object>;
}

/** For `--count-by`. */
export function groupsPrinter({ fields = ['label', 'count'], maxChars = 0 }: Setting): Printer<object> {
  return layoutPrinter({ ...rowLayout(fields.map(fieldColumn)), noun: 'group' }, maxChars);
}
