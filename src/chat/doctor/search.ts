import { groupBy } from '../../base/collections.ts';
import { isNewestFirst } from '../../base/time.ts';
import { EVERYONE, mentionedIn } from '../../model/people.ts';
import { isDirect, isFromApp, type Message, timeOf } from '../../model/records.ts';
import { rejectsField } from '../../service/advice.ts';
import { timesOf } from '../../service/history.ts';
import { INDEX_DELAY } from '../../sync/activity.ts';
import { markIdOf } from '../../sync/read-state.ts';
import { type Assumption, finding, inEvery } from './assumption.ts';
import { type Place, type Sample, spanOf } from './sample.ts';

/** In no message, so a search for it and a real word finds nothing if all words have to match. */
const NO_WORD = 'qzxjvkwq';
const MOST_SEARCHED_FOR_UNREAD = 2;

const isIn = (messages: Message[] | undefined, { messageId }: Message): boolean =>
  Boolean(messages?.some((one) => one.messageId === messageId));

/** Those that search has had time to index. */
const settledIn = ({ messages, found }: Place, { listedAt }: Sample): Message[] =>
  found ? messages.filter((message) => timeOf(message) < listedAt - INDEX_DELAY) : [];

/** A message that search finds, and of which `pick` makes something. */
function visibleWith<T>(
  sample: Sample,
  pick: (message: Message, place: Place) => T | undefined,
): [Message, Place, T] | [] {
  for (const place of sample.searchable) {
    for (const message of place.visible) {
      const picked = pick(message, place);
      if (picked) return [message, place, picked];
    }
  }
  return [];
}

/** Under each read mark, no message that is not called unread comes after one that is. */
function isInOrder(visible: Message[], unread: Message[]): boolean {
  return [...groupBy(visible, markIdOf).values()].every((some) => {
    const first = some.findLast((message) => isIn(unread, message));
    return !first || some.every((message) => timeOf(message) <= timeOf(first) || isIn(unread, message));
  });
}

export const SEARCH: Assumption[] = [
  {
    name: 'search and apps',
    needs: 'a message from an app',
    otherwise: 'Nothing goes wrong: searches find more than they say.',
    test: (sample) =>
      inEvery(
        sample.places.flatMap((place) =>
          settledIn(place, sample)
            .filter(isFromApp)
            .map((one) => isIn(place.found, one)),
        ),
        (isFound) => !isFound,
        "Search left out apps' messages",
        "Search found apps' messages",
      ),
  },
  {
    name: 'search and direct messages',
    needs: 'a direct message from a person',
    otherwise:
      'A plain `messages` misses them. Add --thorough, or use `inbox` or `read`. Muting one has the same effect.',
    test(sample) {
      const direct = sample.places.filter(
        (place) => isDirect(place.conversation) && settledIn(place, sample).some((one) => !isFromApp(one)),
      );
      if (direct.length === 0) return undefined;
      const seesSome = direct.some(({ found = [] }) => found.length > 0);
      return finding(
        seesSome,
        'Search finds direct messages.',
        'Search found nothing in the direct messages that were read.',
      );
    },
  },
  {
    name: 'search delay',
    needs: 'a conversation that search can see into',
    otherwise:
      'A plain `messages` misses those, as it does messages from people whom you have blocked. Add --thorough.',
    test: (sample) =>
      inEvery(
        sample.searchable.flatMap((place) =>
          settledIn(place, sample).flatMap((one) => (isFromApp(one) ? [] : isIn(place.found, one))),
        ),
        (isFound) => isFound,
        "Search found people's messages that are over ten minutes old",
        "Search missed people's messages that are over ten minutes old",
      ),
  },
  {
    name: 'keywords',
    needs: 'a message with a plain word',
    otherwise:
      'A search gives other results than `watch` and backups do, and `send --once` may post twice. Add --thorough.',
    async test(sample) {
      const [message, place, word] = visibleWith(sample, ({ plaintextBody = '' }) =>
        plaintextBody
          .replace(/<[^<>]*>/g, '')
          .match(/(?<=^|\s)[a-z]{5,20}(?=\s|$)/)
          ?.at(0),
      );
      if (!message || !place || !word) return undefined;
      const { conversationId } = place.conversation;
      const found = await sample.search({ conversationId, keywords: [word] }, place.span);
      const withOther = await sample.search({ conversationId, keywords: [word, NO_WORD] }, spanOf([message]));
      if (!found || !withOther) return undefined;
      sample.searches.push(found);
      if (!isIn(found, message)) return { holds: false, seen: 'A message was not found by one of its words.' };
      return finding(
        withOther.length === 0,
        'A message has to match all the keywords.',
        'One keyword of two was enough for a match.',
      );
    },
  },
  {
    name: 'search order',
    needs: 'three messages that search can find',
    otherwise:
      'No result is wrong, but the first page need not be the latest. Add --sort newest, which takes more requests.',
    test: ({ searches }) =>
      inEvery(
        searches.filter((messages) => messages.length > 2),
        (messages) => isNewestFirst(timesOf(messages)),
        'Searches came newest first',
        'Searches did not come strictly newest first',
      ),
  },
  {
    name: 'space names',
    needs: 'a space whose name has a part that few others share',
    otherwise: '--space can miss messages if it is given a part of a word. Give the whole name, or use --in.',
    async test(sample) {
      const isRare = (part: string): boolean =>
        sample.conversations.filter(({ displayName = '' }) => displayName.toUpperCase().includes(part)).length <= 5;
      const [message, , part] = visibleWith(sample, (_, { conversation: { displayName = '' } }) =>
        displayName
          .toUpperCase()
          .match(/(?<=[A-Z])[A-Z]{3,}/g)
          ?.find(isRare),
      );
      const found = message && part && (await sample.search({ spaceDisplayNames: [part] }, spanOf([message])));
      if (!found) return undefined;
      return finding(
        isIn(found, message),
        'A space is found by a part of its name, in any case.',
        'A space was not found by a part of its name.',
      );
    },
  },
  {
    name: 'mentions of everyone',
    needs: 'a mention of everyone',
    otherwise: '`messages --mentions-me` misses those. `inbox`, `waiting` and `watch` find them by reading.',
    async test(sample) {
      const isMe = (message: Message): boolean => sample.chat.directory.book.isMe(message.sender);
      const [message, place] = visibleWith(sample, (one) => !isMe(one) && mentionedIn(one).join() === EVERYONE);
      if (!message || !place) return undefined;
      const found = await sample.search(
        { conversationId: place.conversation.conversationId, mentionsMe: true },
        spanOf([message]),
      );
      return (
        found &&
        finding(isIn(found, message), 'They count as mentions of you.', 'They do not count as mentions of you.')
      );
    },
  },
  {
    name: 'attachment filter',
    needs: 'a message with no attachment',
    otherwise: 'No result is wrong: --has-attachment is applied here instead, which takes more requests.',
    async test(sample) {
      const [message, place] = visibleWith(sample, (one) => !one.attachments?.length);
      if (!message || !place) return undefined;
      const parameters = { conversationId: place.conversation.conversationId, hasAttachment: true };
      try {
        const found = await sample.search(parameters, spanOf([message]));
        return found && finding(!isIn(found, message), 'Search applies it.', 'Search ignores it.');
      } catch (error) {
        if (rejectsField(error, /has_?attachment/i)) return { holds: false, seen: 'Search rejects it.' };
        throw error;
      }
    },
  },
  {
    name: 'read marks',
    needs: 'an unread message in one of the conversations that were read',
    otherwise: '`inbox --mark-read` could mark a message that it has not shown. Use `mark read`, or Chat itself.',
    async test(sample) {
      const { book } = sample.chat.directory;
      const verdicts: boolean[] = [];
      for (const { conversation, visible, span } of sample.searchable.slice(0, MOST_SEARCHED_FOR_UNREAD)) {
        const unread = await sample.search({ conversationId: conversation.conversationId, isUnread: true }, span);
        const theirs = visible.filter(({ sender }) => !book.isMe(sender));
        if (unread?.length && book.knowsMe) verdicts.push(isInOrder(theirs, unread));
      }
      return inEvery(
        verdicts,
        Boolean,
        'All that follows an unread message is unread',
        'A read message followed an unread one',
      );
    },
  },
];
