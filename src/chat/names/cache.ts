import { rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { objectOf, parseJson } from '../../base/json.ts';
import { namesIn, readIfPresent, userFolder, writePrivateFile } from '../../base/private-files.ts';
import { isConversation, isUser } from '../../base/record-shapes.ts';
import type { Clock, Env } from '../../base/system.ts';
import { digest } from '../../base/text.ts';
import { DAY_MS } from '../../base/time.ts';
import type { BookContents } from './book.ts';

const FORMAT = 1;
/** Google's terms let a tool keep derived data for 30 days. */
const LIFETIME_MS = 30 * DAY_MS;

export interface NameStore {
  load(): BookContents;
  save(contents: BookContents): Promise<void>;
}

const folderOf = (env: Env): string => join(userFolder('cache', env), 'names');
const prefixOf = (cacheKey: string): string => `${digest(cacheKey, 24)}-`;
const blank = (clock: Clock): BookContents => ({ createdAt: clock.now(), conversations: [], people: [] });

function isContents(value: unknown): value is BookContents {
  const { format, createdAt, conversations, people } = objectOf(value);
  return (
    format === FORMAT &&
    typeof createdAt === 'number' &&
    Array.isArray(conversations) &&
    conversations.every((entry) => isConversation(entry) && Array.isArray(objectOf(entry).userIds ?? [])) &&
    Array.isArray(people) &&
    people.every(isUser)
  );
}

export function noNameStore(clock: Clock): NameStore {
  return { load: () => blank(clock), save: async () => {} };
}

/** One file for each account and endpoint. It only saves requests, so no trouble with it is an error. */
export function nameCache(env: Env, clock: Clock, cacheKey: string, endpoint: URL): NameStore {
  const folder = folderOf(env);
  const path = join(folder, `${prefixOf(cacheKey)}${digest(endpoint.href, 8)}.json`);
  const isExpired = (createdAt: number): boolean => clock.now() - createdAt >= LIFETIME_MS;
  return {
    load() {
      try {
        const contents = parseJson(readIfPresent(path) ?? '');
        if (isContents(contents) && !isExpired(contents.createdAt)) return contents;
      } catch {}
      return blank(clock);
    },
    async save(contents) {
      try {
        await writePrivateFile(path, JSON.stringify({ ...contents, format: FORMAT }), { flush: false });
        // Dated by its oldest entry, so that the files of tokens long gone can be dropped unopened.
        utimesSync(path, new Date(), new Date(contents.createdAt));
        for (const file of namesIn(folder).map((name) => join(folder, name))) {
          if (isExpired(statSync(file).mtimeMs)) rmSync(file, { force: true });
        }
      } catch {}
    },
  };
}

export function forgetNames(env: Env, cacheKey: string): void {
  const folder = folderOf(env);
  for (const name of namesIn(folder)) {
    if (name.startsWith(prefixOf(cacheKey))) rmSync(join(folder, name), { force: true });
  }
}
