import { CACHE_LIFETIME_MS, type Cache } from '../../base/cache.ts';
import { objectOf } from '../../base/json.ts';
import type { Clock } from '../../base/system.ts';
import { isConversation, isUser } from '../../model/record-shapes.ts';
import type { BookContents } from './book.ts';

const FORMAT = 1;

export interface NameStore {
  load(): BookContents;
  save(contents: BookContents): Promise<unknown>;
}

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

export function nameCache(cache: Cache, clock: Clock): NameStore {
  const file = cache('names');
  return {
    load() {
      const contents = file.read();
      const isUsable = isContents(contents) && clock.now() - contents.createdAt < CACHE_LIFETIME_MS;
      return isUsable ? contents : { createdAt: clock.now(), conversations: [], people: [] };
    },
    save: (contents) => file.write({ ...contents, format: FORMAT }, contents.createdAt),
  };
}
