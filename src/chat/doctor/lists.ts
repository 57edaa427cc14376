import { formatInstant, type Instant, isNewestFirst, MICROSECOND, MILLISECOND } from '../../base/time.ts';
import { isConversation } from '../../model/record-shapes.ts';
import { type Message, timeOf } from '../../model/records.ts';
import { HISTORY_PAGE, timesOf } from '../../service/history.ts';
import { pageOf } from '../../service/page.ts';
import { SEARCH_PAGE } from '../../service/search.ts';
import { type Assumption, finding, HARMLESS, inEvery } from './assumption.ts';
import type { Sample } from './sample.ts';

const has = (messages: Message[], { messageId }: Message): boolean =>
  messages.some((one) => one.messageId === messageId);

const between = (start: Instant, end: Instant): { startTime: string; endTime: string } => ({
  startTime: formatInstant(start),
  endTime: formatInstant(end),
});

/** Two microseconds around this lie within one half of one millisecond, so that any rounding makes them one time. */
function isOffTheMillisecond(message: Message): boolean {
  const micros = (timeOf(message) % MILLISECOND) / MICROSECOND;
  return micros % 500n > 1n && micros % 500n < 499n;
}

const precisions = new WeakMap<Sample, Promise<boolean | undefined>>();

async function askPrecision(sample: Sample): Promise<boolean | undefined> {
  const place = sample.places.find(({ messages }) => messages.some(isOffTheMillisecond));
  const message = place?.messages.find(isOffTheMillisecond);
  if (!place || !message) return undefined;
  const times = between(timeOf(message) - MICROSECOND, timeOf(message) + MICROSECOND);
  const listed = await sample.all(
    'list_messages',
    { conversationId: place.conversation.conversationId, ...times },
    HISTORY_PAGE,
  );
  return listed && has(listed, message);
}

/** Two tests need to know, and it is asked once. */
function keepsMicroseconds(sample: Sample): Promise<boolean | undefined> {
  const answer = precisions.get(sample) ?? askPrecision(sample);
  precisions.set(sample, answer);
  return answer;
}

function endsIn(messages: Message[], first: Message, last: Message): string {
  if (has(messages, first)) return has(messages, last) ? 'both ends' : 'only the start';
  return has(messages, last) ? 'only the end' : 'neither end';
}

export const LISTS: Assumption[] = [
  {
    name: 'list order',
    needs: 'a conversation with two messages',
    otherwise: 'Commands that read a conversation exit 1. Only plain searches can be used.',
    test: ({ places }) =>
      inEvery(
        places.filter(({ messages }) => new Set(timesOf(messages)).size > 1),
        ({ reply }) => isNewestFirst(timesOf(reply.records)),
        'Conversations came newest first',
        'Conversations did not come newest first',
      ),
  },
  {
    name: 'time precision',
    needs: 'a message whose time has microseconds',
    otherwise:
      'Nothing goes wrong if a time is kept to the millisecond. If it is coarser, long lists can skip messages.',
    async test(sample) {
      const isKept = await keepsMicroseconds(sample);
      if (isKept === undefined) return undefined;
      return finding(
        isKept,
        'A time in a request is kept to the microsecond.',
        'A time in a request loses its microseconds.',
      );
    },
  },
  {
    name: 'time bounds',
    needs: 'two messages that search can find, and times that are kept exactly',
    otherwise: HARMLESS,
    async test(sample) {
      const place = sample.searchable.find(({ visible }) => new Set(timesOf(visible)).size > 1);
      const last = place?.visible[0];
      const first = last && place.visible.find((one) => timeOf(one) < timeOf(last));
      if (!place || !first || (await keepsMicroseconds(sample)) === false) return undefined;
      const args = { conversationId: place.conversation.conversationId, ...between(timeOf(first), timeOf(last)) };
      const listed = await sample.all('list_messages', args, HISTORY_PAGE);
      const found = await sample.all('search_messages', { searchParameters: args }, SEARCH_PAGE);
      if (!listed || !found) return undefined;
      const [ofList, ofSearch] = [endsIn(listed, first, last), endsIn(found, first, last)];
      const seen = `A period includes ${ofList} in a list, and ${ofSearch} in a search.`;
      return { holds: ofList === 'neither end' && ofSearch === 'only the start', seen };
    },
  },
  {
    name: 'empty replies',
    needs: 'a conversation with a time of last activity',
    otherwise: 'chatmcp asks again. If the second reply is empty too, a result is short without saying so.',
    test: ({ places }) =>
      inEvery(
        places.filter(
          ({ conversation, reply }) => conversation.lastActiveTimestamp && (reply.records[0] || !reply.next),
        ),
        ({ reply }) => reply.records.length > 0,
        'Active conversations had messages',
        'Active conversations came back empty, as they may if their messages have expired',
      ),
  },
  {
    name: 'message tokens',
    needs: 'a conversation with three messages',
    otherwise: 'chatmcp asks again. If the token is missing twice, a long list ends early without saying so.',
    async test(sample) {
      const place = sample.places.find(({ messages }) => messages.length > 2);
      if (!place) return undefined;
      const { next } = await sample.call('list_messages', { conversationId: place.conversation.conversationId }, 2);
      return finding(
        Boolean(next),
        'A page that more messages follow has a token.',
        'A page that more messages follow had no token.',
      );
    },
  },
  {
    name: 'conversation tokens',
    needs: 'two conversations',
    otherwise: 'Nothing goes wrong with under 1,000 conversations. With more, lists say that they are incomplete.',
    async test({ chat, conversations }) {
      if (conversations.length < 2) return undefined;
      const result = await chat.tools.call(
        { name: 'search_conversations', arguments: { pageSize: 1 } },
        { signal: chat.signal },
      );
      const { next } = pageOf(result, 'conversations', isConversation);
      return finding(
        Boolean(next),
        'The list of conversations can be paged.',
        'The list of conversations gives no page token.',
      );
    },
  },
  {
    name: 'page sizes',
    needs: 'a list of more than one page',
    otherwise: 'No result is wrong, but long lists take more requests than the manual says.',
    test: ({ replies }) =>
      inEvery(
        replies.filter(({ next }) => next),
        ({ records, size }) => records.length >= size,
        'Pages with a token were full',
        'Pages with a token were short or empty',
      ),
  },
];
