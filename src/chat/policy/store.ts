import type { ArchiveStore, Found, Lookup } from '../../archive/store.ts';
import { sendersOf } from '../../model/people.ts';
import { anyOf, leaf } from '../../model/query/term.ts';
import type { Message, User } from '../../model/records.ts';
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

  function* everyMessage(): Generator<Message> {
    const term = anyOf(ids.map((id) => leaf('in', id)));
    const all = { term, facts: {}, matches: () => true, conversationIds: new Set(ids), range: {}, isOldestFirst: true };
    for (const batch of store.messages.find(all)) for (const { message } of batch) yield message;
  }

  return {
    ...store,
    conversations,
    messages: {
      find,
      senders() {
        senders ??= sendersOf(everyMessage());
        return senders;
      },
      close: () => store.messages.close(),
    },
  };
}
