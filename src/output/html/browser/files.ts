import type { Message } from '../../../model/records.ts';
import { RECEIVER, type SearchData, type SearchedPlace, type Sender } from '../search-data.ts';

// Reads the site's search files. They are scripts, because a page on the disk cannot fetch data. Each belongs to one
// conversation, so that no change reaches the files of another.

/** A browser takes longer to start loading a file than to run it, so several are under way. */
const AHEAD = 8;

export interface SearchFile {
  place: SearchedPlace;
  name: string;
  newestMs: number;
}

/** A message as the search knows it. */
export interface Entry {
  message: Message;
  ms: number;
  time: string;
  sender: Sender;
  place: SearchedPlace;
  page: string;
}

const names = new Map<string, string>();
const received = new WeakMap<Element, SearchData>();

Object.assign(window, { [RECEIVER]: (data: SearchData) => received.set(document.currentScript as Element, data) });

export const nameOf = (userId: string): string | undefined => names.get(userId);

export const pathOf = ({ folder }: SearchedPlace, file: string): string => `${encodeURIComponent(folder)}/${file}`;

function entriesOf(place: SearchedPlace, data: SearchData): Entry[] {
  for (const [userId, name] of data.names) names.set(userId, name);
  return data.rows.map(([ms, time, page, anchor, sender, plaintextBody, extras]) => ({
    message: { messageId: anchor, plaintextBody, ...extras },
    ms,
    time,
    sender: data.senders[sender] ?? ['', ''],
    place,
    page: data.pages[page] ?? '',
  }));
}

/** Undefined if it is missing or damaged. */
function load({ place, name }: SearchFile): Promise<SearchData | undefined> {
  const script = document.createElement('script');
  script.src = pathOf(place, name);
  document.head.append(script);
  return new Promise((resolve) => {
    function end(): void {
      script.remove();
      resolve(received.get(script));
    }
    script.addEventListener('load', end);
    script.addEventListener('error', end);
  });
}

/** The one with the newest message comes first. */
export function filesOf(places: SearchedPlace[]): SearchFile[] {
  const files = places.flatMap((place) => place.files.map(([name, newestMs]) => ({ place, name, newestMs })));
  return files.sort((a, b) => b.newestMs - a.newestMs);
}

/** The messages of each file in turn, or undefined for one that cannot be read. */
export async function* read(files: SearchFile[]): AsyncGenerator<Entry[] | undefined> {
  const loading = files.slice(0, AHEAD).map(load);
  for (const [index, { place }] of files.entries()) {
    const data = await loading.shift();
    const next = files[index + AHEAD];
    if (next) loading.push(load(next));
    yield data && entriesOf(place, data);
  }
}
