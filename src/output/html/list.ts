import { count, grouped } from '../../base/text.ts';
import { earliest, formatInstant, type Instant, latest, parseInstant } from '../../base/time.ts';
import { type HitFinder, hitFinder } from '../../model/query/hits.ts';
import { placeName, type ShownMessage } from '../../model/records.ts';
import { messagesIn, type Thread } from '../../model/threads.ts';
import { bothOmits, type Coverage } from '../../model/tools.ts';
import type { Ending, Printer, View } from '../printer.ts';
import { Outline } from '../render/outline.ts';
import { durationWords, NOUNS, replyCount } from '../words.ts';
import { COMPLETE, factList, LEFT_OUT, PAGE_END, timeElement, warning } from './document.ts';
import { headOf } from './head.ts';
import { type Content, html, isolated, sourceOf } from './markup.ts';
import { messageHtml, noteHtml, replyNote } from './message.ts';

// A list of messages or threads as one file.

interface Layout<T> extends Pick<Printer<T>, 'arrange'> {
  messagesOf(record: T): ShownMessage[];
  draw(record: T): Content;
  closing?(): Content;
}

const placeHeading = (name: string, note?: string): Content =>
  html`<h2>${isolated(name)}${note && html` <small>${note}</small>`}</h2>\n`;

function searchLayout({ labels }: View, findHits?: HitFinder): Layout<ShownMessage> {
  return {
    messagesOf: (message) => [message],
    draw: (message) => messageHtml(message, labels, { place: placeName(message.conversationId, labels), findHits }),
  };
}

function transcriptLayout(view: View, findHits?: HitFinder): Layout<ShownMessage> {
  const outline = new Outline(view);
  const sectionHeading = (title: string): Content => html`<h2 class="section">${title}</h2>\n`;
  return {
    arrange: (messages) => outline.arrange(messages),
    messagesOf: (message) => [message],
    draw(message) {
      const { section, place, day, isReply, thread } = outline.place(message);
      return [
        section && sectionHeading(section),
        place && placeHeading(place.name, place.note),
        day && html`<h3>${day}</h3>\n`,
        thread && replyNote(thread.start, view.labels),
        messageHtml(message, view.labels, { isReply, findHits }),
      ];
    },
    closing() {
      const { lists, total } = outline.closing;
      const item = ({ name, note }: { name: string; note: string }): Content =>
        html`<li>${isolated(name)} <small>${note}</small></li>\n`;
      const blocks = lists.map(({ title, items }) => html`${sectionHeading(title)}<ul>\n${items.map(item)}</ul>\n`);
      return [blocks, total && noteHtml(total)];
    },
  };
}

function threadLayout({ labels }: View, findHits?: HitFinder): Layout<Thread> {
  let conversation: string | undefined;
  return {
    messagesOf: messagesIn,
    draw(thread) {
      const { conversationId, replies, minutesToReply } = thread;
      const isNewPlace = conversationId !== conversation;
      conversation = conversationId;
      const messages = messagesIn(thread);
      const answer = minutesToReply === undefined ? 'no answer' : `answered in ${durationWords(minutesToReply)}`;
      const unshown = replies + 1 - messages.length;
      return [
        isNewPlace && placeHeading(placeName(conversationId, labels)),
        html`<h3>${replyCount(replies)}, ${answer}${unshown > 0 && `; ${grouped(unshown)} not shown here`}</h3>\n`,
        messages.map((message, index) => messageHtml(message, labels, { isReply: index > 0, findHits })),
      ];
    },
  };
}

function verdictOf({ complete, nextPageToken }: Ending, { whyIncomplete }: Coverage, noun: string): Content {
  if (complete) return COMPLETE;
  if (whyIncomplete) return warning(`No. ${whyIncomplete.message}`);
  return warning(nextPageToken ? `No. There are more ${noun}s than these.` : 'No. It stopped before the end.');
}

/** The head waits for the first page, which tells what is left out. The style shows the footer right below it. */
function documentPrinter<T>(view: View, layout: Layout<T>): Printer<T> {
  const noun = NOUNS[view.key];
  const coverage: Coverage = {};
  let inHead: Coverage | undefined;
  let total = 0;
  let oldest: Instant | undefined;
  let newest: Instant | undefined;

  function opening(): Content {
    if (inHead) return undefined;
    inHead = { ...coverage };
    return html`${headOf(view, inHead)}<main>\n`;
  }

  function footer(ending: Ending): Content {
    const [from, to] = [oldest, newest].map((time) => time !== undefined && timeElement(formatInstant(time)));
    const untold = ending.omits?.filter((omission) => !inHead?.omits?.includes(omission));
    return factList([
      ['Holds', [count(total, noun), from && [', from ', from, ' to ', to]]],
      ['Also leaves out', untold?.map((omission) => LEFT_OUT[omission]).join(' ')],
      ['Complete', verdictOf(ending, coverage, noun)],
    ]);
  }

  return {
    arrange: layout.arrange,
    notePage({ omits, asOf, whyIncomplete }) {
      coverage.omits = bothOmits(coverage.omits, omits);
      coverage.asOf = asOf;
      coverage.whyIncomplete ??= whyIncomplete;
    },
    rows(records) {
      const times = records.flatMap(layout.messagesOf).flatMap(({ createTime }) => parseInstant(createTime) ?? []);
      for (const time of times) [oldest, newest] = [earliest(time, oldest), latest(time, newest)];
      total += records.length;
      return sourceOf([opening(), records.map(layout.draw)]);
    },
    end: (ending) =>
      sourceOf([opening(), layout.closing?.(), html`</main>\n<footer>${footer(ending)}</footer>\n`, PAGE_END]),
  };
}

export async function htmlPrinter(view: View): Promise<Printer<object>> {
  const findHits = view.query && (await hitFinder(view.query));
  if (view.key === 'threads') return documentPrinter(view, threadLayout(view, findHits));
  return documentPrinter(view, (view.transcript ? transcriptLayout : searchLayout)(view, findHits));
}
