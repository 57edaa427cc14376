import { contains, fromMs } from '../../base/time.ts';
import { isFromApp, type Message, timeOf } from '../../model/records.ts';
import { STORE_DELAY } from '../../service/history.ts';
import { activityOf, around } from '../../sync/activity.ts';
import { OVERLAP } from '../../sync/position.ts';
import { type Assumption, inEvery } from './assumption.ts';
import { holdsLatest, type Sample } from './sample.ts';

const LATE = '`watch` of one place, `read` and `inbox --in` are not affected.';

/** For each conversation whose latest message is of this kind, whether that is its last activity. */
function movedBy({ places, listedAt }: Sample, isOfKind: (message: Message) => boolean): boolean[] {
  return places.filter(holdsLatest).flatMap(({ conversation, messages: [newest] }) => {
    // The list was made first, and may be behind a very new message.
    if (!newest || !isOfKind(newest) || timeOf(newest) > listedAt - OVERLAP) return [];
    const activity = activityOf(conversation);
    return activity !== undefined && timeOf(newest) < around(activity).until;
  });
}

export const ACTIVITY: Assumption[] = [
  {
    name: 'activity of people',
    needs: "a conversation that ends with a person's message",
    otherwise: `\`watch\` and \`ui\` can be ten minutes late, and \`export\` can wait for the next activity. ${LATE}`,
    test: (sample) =>
      inEvery(
        movedBy(sample, (one) => !isFromApp(one) && !one.threadedReply),
        Boolean,
        "People's messages moved the time of last activity",
        "People's messages did not move the time of last activity",
      ),
  },
  {
    name: 'activity of replies',
    needs: "a space that ends with a person's reply in a thread",
    otherwise: `Replies can be ten minutes late in \`watch\` and \`ui\`, and those that search cannot see wait for the next activity. ${LATE}`,
    test: (sample) =>
      inEvery(
        movedBy(sample, (one) => !isFromApp(one) && Boolean(one.threadedReply)),
        Boolean,
        'Replies moved the time of last activity',
        'Replies did not move the time of last activity',
      ),
  },
  {
    name: 'activity of apps',
    needs: "a conversation that ends with an app's message",
    otherwise: `An alert shows in \`inbox\`, \`waiting\`, \`watch\` and \`ui\` only once a person writes there. Run \`watch --in\` for each place that matters.`,
    test: (sample) =>
      inEvery(
        movedBy(sample, (one) => isFromApp(one) && !one.threadedReply),
        Boolean,
        "Apps' messages moved the time of last activity",
        "Apps' messages did not move the time of last activity",
      ),
  },
  {
    name: 'server clock',
    needs: 'a message',
    otherwise: 'A watch starts early, and shows a few old messages.',
    test({ chat: { serverClock }, messages }) {
      const until = fromMs(serverClock.reached()) + STORE_DELAY;
      return inEvery(
        serverClock.offsetMs === undefined ? [] : messages,
        (message) => contains({ until }, timeOf(message)),
        "Messages were no later than the server's own time",
        "Messages were later than the server's own time",
      );
    },
  },
];
