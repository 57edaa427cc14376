import { hash } from 'node:crypto';
import { grouped } from '../../base/text.ts';
import { VERSION } from '../../base/version.ts';
import { chatUrl } from '../../model/links.ts';
import type { Labels, User } from '../../model/records.ts';
import {
  anchorOf,
  FRONT_PAGE,
  type Located,
  type MonthPage,
  type PageName,
  type SiteLabels,
  type SitePlace,
  type SiteWriter,
} from '../../model/site.ts';
import type { Identity } from '../../model/tools.ts';
import { monthAndYear } from '../render/dates.ts';
import { Outline } from '../render/outline.ts';
import { replyCount, wordFor } from '../words.ts';
import {
  accountFact,
  type Fact,
  factList,
  LEFT_OUT,
  leftOutFact,
  PAGE_END,
  pageStart,
  timeElement,
  warning,
  zoneName,
} from './document.ts';
import { frontPage } from './front-page.ts';
import { type Content, type Html, html, isolated, sourceOf } from './markup.ts';
import { messageHtml, noteHtml, openingOf, personHtml, replyNote } from './message.ts';
import { searchFileOf } from './search-file.ts';
import { STYLE } from './style.ts';

// The pages of a conversation in a backup's site. None says when it was written, or every run would change them all.

const HOME = html`<a href="../${FRONT_PAGE}">All conversations</a>`;

function pageTitle({ month, part }: PageName): string {
  const date = new Date(`${month}-15T12:00`);
  const name = Number.isNaN(date.getTime()) ? 'No date' : monthAndYear(date);
  return part > 1 ? `${name}, part ${part}` : name;
}

const linkTo = ({ message, file }: Located): string => `${file}#${anchorOf(message.messageId)}`;

function placeFacts({ conversationId, conversationType, since, isUnfinished, hasWithheld }: SitePlace): Fact[] {
  const link = html`<a href="${chatUrl(conversationId, conversationType)}">${conversationId}</a>`;
  const kind = wordFor(conversationType);
  return [
    ['In Chat', [link, kind && `, a ${kind}`]],
    ['Copied from', since && [timeElement(since), ' on']],
    leftOutFact([since && LEFT_OUT.earlier, hasWithheld && LEFT_OUT.policy]),
    ['Complete', isUnfinished && warning('No. The backup has not finished copying this conversation.')],
  ];
}

function lateRepliesHtml({ lateReplies }: MonthPage, labels: Labels): Content {
  const items = lateReplies.map(({ start, first, count }) => {
    const opening = html`<span data-of="${anchorOf(start.messageId)}">${openingOf(start, labels)}</span>`;
    return html`<li><a href="${linkTo(first)}">${replyCount(count)}</a> to ${opening}</li>\n`;
  });
  return items.length > 0 && html`<h2 class="day">Replies to threads of earlier months</h2>\n<ul>\n${items}</ul>\n`;
}

function messagesHtml({ messages, continued }: MonthPage, labels: Labels): Content {
  const outline = new Outline({ transcript: 'history', labels, nowMs: 0 });
  return messages.map((message, index) => {
    const { day, isReply, thread } = outline.place(message);
    const start = index === 0 && continued;
    const note = start
      ? noteHtml(html`The thread goes on from <a href="${linkTo(start)}">${openingOf(start.message, labels)}</a>`)
      : thread && replyNote(thread.start, labels);
    return [day && html`<h2 class="day">${day}</h2>\n`, note, messageHtml(message, labels, { isReply })];
  });
}

function navigation({ title }: SitePlace, { earlier, later }: MonthPage): Html {
  const links = [
    HOME,
    html`<a href="${FRONT_PAGE}">${isolated(title)}</a>`,
    earlier && html`<a rel="prev" href="${earlier.file}">← ${pageTitle(earlier)}</a>`,
    later && html`<a rel="next" href="${later.file}">${pageTitle(later)} →</a>`,
  ];
  return html`<nav>${links}</nav>\n`;
}

function contentsHtml(pages: (PageName & { count: number })[], people: User[], labels: Labels): Content {
  if (pages.length === 0) return html`<p>It has no messages.</p>\n`;
  const rows = pages.toReversed().map((page) => {
    const count = page.count > 0 ? grouped(page.count) : 'Only replies to earlier threads';
    return html`<tr><th><a href="${page.file}">${pageTitle(page)}</a></th><td class="number">${count}</td></tr>\n`;
  });
  return html`<h2>Months</h2>
<table><thead><tr><th>Threads begun in</th><th class="number">Messages</th></tr></thead><tbody>\n${rows}</tbody></table>
<h2>Who wrote</h2>
<ul>\n${people.map((user) => html`<li>${personHtml(user, labels)}</li>\n`)}</ul>\n`;
}

export function siteWriter(owner: Identity, known: SiteLabels): SiteWriter {
  // A site outlives handles, and each page holds the starts of its own threads.
  const labels: Labels = { ...known, threadStart: () => undefined, handle: () => '', saveHandles() {} };
  const zone = zoneName();
  const common: Fact[] = [accountFact(owner), ['Time zone', zone]];

  function page(place: SitePlace, name: PageName | undefined, nav: Html, main: Content): string {
    const subtitle = name && pageTitle(name);
    const holds: Fact = ['Holds', name && 'Threads that began in this month, with their later replies too.'];
    const heading = html`<h1>${isolated(place.title)}${subtitle && html` <small>${subtitle}</small>`}</h1>\n`;
    return sourceOf([
      pageStart(subtitle ? `${place.title}: ${subtitle}` : place.title),
      html`<body>\n${nav}<header>${heading}${factList([...common, holds, ...placeFacts(place)])}</header>\n`,
      html`<main>\n${main}</main>\n${nav}`,
      PAGE_END,
    ]);
  }

  return {
    edition: hash('sha1', JSON.stringify([VERSION, STYLE, zone, owner])),
    front: (front) => frontPage(front, common, labels),
    contents: (place, pages, people) =>
      page(place, undefined, html`<nav>${HOME}</nav>\n`, contentsHtml(pages, people, labels)),
    month: (place, month) =>
      page(place, month, navigation(place, month), [lateRepliesHtml(month, labels), messagesHtml(month, labels)]),
    search: (messages) => searchFileOf(messages, labels, owner),
  };
}
