import { CACHE_LIFETIME_MS, type Cache } from '../../base/cache.ts';
import { list, matching, number, oneOf, optional, record, text } from '../../base/shape.ts';
import type { Clock } from '../../base/system.ts';
import type { BookContents, KnownConversation, KnownPerson } from './book.ts';

const FORMAT = 1;

export interface NameStore {
  load(): BookContents;
  save(contents: BookContents): Promise<unknown>;
}

const isContents = record<BookContents & { format: number }>({
  format: oneOf(FORMAT),
  createdAt: number,
  listedAt: optional(number),
  myUserId: optional(text),
  likelyMyUserId: optional(text),
  conversations: list(
    record<KnownConversation>({
      conversationId: matching(/^spaces\/./),
      displayName: optional(text),
      userIds: optional(list(text)),
      directWith: optional(text),
    }),
  ),
  people: list(record<KnownPerson>({ userId: text, displayName: optional(text), email: optional(text) })),
});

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
