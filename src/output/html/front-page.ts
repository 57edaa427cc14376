import { safeJson } from '../../base/safe-text.ts';
import { count, grouped } from '../../base/text.ts';
import type { Labels } from '../../model/records.ts';
import { FRONT_PAGE, type SiteFront } from '../../model/site.ts';
import { fullTime } from '../render/dates.ts';
import {
  COMPLETE,
  type Fact,
  factList,
  LEFT_OUT,
  leftOutFact,
  PAGE_END,
  pageStart,
  timeElement,
  warning,
} from './document.ts';
import { type Content, Html, html, isolated, joined, sourceOf } from './markup.ts';
import { personHtml } from './message.ts';
import type { SearchedPlace } from './search-data.ts';
import { SEARCH_SCRIPT } from './search-script.js';

type Entry = SiteFront['entries'][number];

const TITLE = 'Google Chat backup';
/** A conversation's own page lists them all. */
const PEOPLE_LISTED = 5;

/** The script shows the form, which is of no use without it. */
const SEARCH = html`<form id="search" role="search" hidden>
<div><input id="query" type="search" dir="auto" aria-label="Search all messages" aria-describedby="tips" placeholder="Search all messages"><button>Search</button></div>
<p id="tips" class="note">Words, "a phrase", OR, -word, from:name, in:conversation, after:2026-03, before:2027</p>
</form>
<noscript><p class="note">Searching needs JavaScript. Reading does not.</p></noscript>
<p id="status" role="status"></p>
<div id="hits"></div>
<button id="more" hidden>Show more</button>
`;

function daysOf({ oldestMs, newestMs }: Entry): Content {
  const days = [oldestMs, newestMs].flatMap((ms) => (ms ? fullTime(new Date(ms)).split(' ', 1) : []));
  const each = [...new Set(days)].map((day) => html`<time>${day}</time>`);
  return joined(each, ' to ');
}

function rowOf(entry: Entry, { asOf }: SiteFront, labels: Labels): Html {
  const { place, people } = entry;
  const notes = [
    ...people.slice(0, PEOPLE_LISTED).map((user) => personHtml(user, labels)),
    people.length > PEOPLE_LISTED && `and ${grouped(people.length - PEOPLE_LISTED)} more`,
    place.since && ['Copied from ', timeElement(place.since), ' on'],
    entry.asOf !== asOf && entry.asOf && ['As of ', timeElement(entry.asOf)],
    place.isUnfinished && warning('Not finished'),
  ];
  const link = html`<a href="${encodeURIComponent(place.folder)}/${FRONT_PAGE}">${isolated(place.title)}</a>`;
  const name = html`<th>${link}${notes.map((note) => note && html`<small>${note}</small>`)}</th>`;
  return html`<tr>${name}<td class="number">${grouped(entry.count)}</td><td>${daysOf(entry)}</td></tr>\n`;
}

function factsOf({ entries, asOf, isNarrowed, isUnfinished }: SiteFront): Fact[] {
  const total = entries.reduce((sum, entry) => sum + entry.count, 0);
  const places = entries.map(({ place }) => place);
  const isWhole = !isUnfinished && !places.some((place) => place.isUnfinished);
  return [
    ['As of', asOf && timeElement(asOf)],
    ['Holds', `${count(total, 'message')} from ${count(entries.length, 'conversation')}`],
    leftOutFact([
      isNarrowed && LEFT_OUT.otherConversations,
      places.some(({ since }) => since) && LEFT_OUT.earlier,
      places.some(({ hasWithheld }) => hasWithheld) && LEFT_OUT.policy,
    ]),
    ['Complete', isWhole ? COMPLETE : warning('No. The backup has not finished.')],
  ];
}

function searchedPlaces(entries: Entry[]): Html {
  const places = entries.map(
    ({ place, searchFiles }): SearchedPlace => ({
      folder: place.folder,
      title: place.title,
      type: place.conversationType,
      files: searchFiles.map(({ file, newestMs }) => [file, newestMs]),
    }),
  );
  // Inside a script, entities are not read, and only a < can end it.
  return new Html(safeJson(places).replaceAll('<', '\\u003c'));
}

/** `common` are the facts that every page of the site gives. */
export function frontPage(front: SiteFront, common: Fact[], labels: Labels): string {
  const entries = front.entries.toSorted(
    (a, b) => (b.newestMs ?? 0) - (a.newestMs ?? 0) || (a.place.folder < b.place.folder ? -1 : 1),
  );
  return sourceOf(html`${pageStart(TITLE, SEARCH_SCRIPT)}<body>
<header><h1>${TITLE}</h1>\n${factList([...common, ...factsOf(front)])}</header>
<main>
${SEARCH}<section id="conversations"><h2>Conversations</h2>
<table><thead><tr><th>Name</th><th class="number">Messages</th><th>Period</th></tr></thead><tbody>
${entries.map((entry) => rowOf(entry, front, labels))}</tbody></table></section>
</main>
<script id="places" type="application/json">${searchedPlaces(entries)}</script>
<script>${new Html(SEARCH_SCRIPT)}</script>
${PAGE_END}`);
}
