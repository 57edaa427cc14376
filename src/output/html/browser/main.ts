import { count } from '../../../base/text.ts';
import { type HitFinder, hitFinder } from '../../../model/query/hits.ts';
import type { SearchedPlace } from '../search-data.ts';
import { type Entry, filesOf, read } from './files.ts';
import { hitElement } from './hit.ts';
import { queryOf } from './query.ts';

// The search of a site's front page. The query is kept in the address, so that Back returns to its hits.

const HITS_AT_A_TIME = 100;

const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
const input = byId('query') as HTMLInputElement;
const places: SearchedPlace[] = JSON.parse(byId('places').textContent);

/** The hits of one search. A hit is shown once no file that is still to be read can hold a newer one. */
class Hits {
  total = 0;
  readonly #findHits: HitFinder | undefined;
  readonly #waiting: Entry[] = [];
  #room = HITS_AT_A_TIME;
  #unreadFromMs = Number.POSITIVE_INFINITY;

  constructor(findHits: HitFinder | undefined) {
    this.#findHits = findHits;
  }

  add(entries: Entry[], unreadFromMs: number): void {
    this.#waiting.push(...entries);
    this.total += entries.length;
    this.#unreadFromMs = unreadFromMs;
    this.#show();
  }

  showMore(): void {
    const last = byId('hits').lastElementChild;
    this.#room += HITS_AT_A_TIME;
    this.#show();
    last?.nextElementSibling?.querySelector('a')?.focus();
  }

  #show(): void {
    if (this.#room > 0) this.#waiting.sort((a, b) => b.ms - a.ms);
    const settled = this.#waiting.slice(0, this.#room).filter(({ ms }) => ms >= this.#unreadFromMs);
    this.#waiting.splice(0, settled.length);
    this.#room -= settled.length;
    byId('hits').append(...settled.map((entry) => hitElement(entry, this.#findHits)));
    byId('more').hidden = this.#room > 0 || this.#waiting.length === 0;
  }
}

let current: Hits | undefined;

/** While it is busy, a screen reader keeps quiet about it. */
function say(text: string, isBusy = false): void {
  byId('status').ariaBusy = String(isBusy);
  byId('status').textContent = text;
}

function outcomeOf(total: number, unreadable: number): string {
  const found = total > 0 ? `${count(total, 'message')} found, newest first.` : 'No messages found.';
  if (unreadable === 0) return found;
  return `${found} The search is incomplete: ${count(unreadable, 'file')} of this site could not be read.`;
}

async function search(text: string): Promise<void> {
  const query = await queryOf(text);
  const files = filesOf(places.filter(query.mayHold));
  const hits = new Hits(await hitFinder(query.term));
  current = hits;
  let [done, unreadable] = [0, 0];
  say('Searching…', true);
  for await (const entries of read(files)) {
    if (current !== hits) return;
    done++;
    if (!entries) unreadable++;
    hits.add(entries?.filter(query.matches) ?? [], Math.floor(files[done]?.newestMs ?? Number.NEGATIVE_INFINITY));
    say(`Searching: ${Math.floor((100 * done) / files.length)}%, ${count(hits.total, 'message')} so far…`, true);
  }
  say(outcomeOf(hits.total, unreadable));
}

function followAddress(): void {
  const text = new URLSearchParams(location.hash.slice(1)).get('q')?.trim() ?? '';
  current = undefined;
  input.value = text;
  byId('hits').replaceChildren();
  byId('more').hidden = true;
  byId('conversations').hidden = Boolean(text);
  say('');
  if (text) search(text).catch((error: Error) => say(error.message.split('\n', 1).join()));
}

function submit(): void {
  const hash = `#${new URLSearchParams({ q: input.value })}`;
  if (hash === location.hash) followAddress();
  else location.hash = hash;
}

byId('search').addEventListener('submit', (event) => {
  event.preventDefault();
  submit();
});
input.addEventListener('input', () => {
  if (!input.value) submit();
});
byId('more').addEventListener('click', () => current?.showMore());
window.addEventListener('hashchange', followAddress);
byId('search').hidden = false;
followAddress();
