import type { ArchiveStore, Found, Lookup } from '../../archive/store.ts';
import { anyOf, leaf } from '../../model/query/term.ts';
import type { User } from '../../model/records.ts';
import type { Policy } from './policy.ts';

/** An archive is asked whole queries, past the tools. So it is opened as if it held only what may be read. */
export function readableStore(store: ArchiveStore, policy: Policy): ArchiveStore {
  const conversations = store.conversations.filter(({ conversationId }) => policy.mayRead(conversationId));
  const ids = conversations.map(({ conversationId }) => conversationId);
  let senders: User[] | undefined;

  function* find(lookup: Lookup): Generator<Found[]> {
    // A query that could match a withheld quote could spell it out, letter by letter.
    const batches = store.messages.find({
      ...lookup,
      conversationIds: new Set(ids.filter((id) => lookup.conversationIds.has(id))),
      matches: (message) => lookup.matches(policy.readableMessage(message)),
    });
    for (const batch of batches) {
      yield batch.map(({ message, ref }) => ({
        message: policy.readableMessage(message),
        ref: { load: () => policy.readableMessage(ref.load()) },
      }));
    }
  }

  function findSenders(): User[] {
    const term = anyOf(ids.map((id) => leaf('in', id)));
    const all = { term, facts: {}, matches: () => true, conversationIds: new Set(ids), range: {}, isOldestFirst: true };
    const found = new Map<string | undefined, User>();
    for (const batch of store.messages.find(all)) {
      for (const { sender } of batch.map(({ message }) => message))
        if (sender) found.set(sender.userId, { ...found.get(sender.userId), ...sender });
    }
    return [...found.values()];
  }

  return {
    ...store,
    conversations,
    messages: {
      find,
      senders() {
        senders ??= findSenders();
        return senders;
      },
      close: () => store.messages.close(),
    },
  };
}
