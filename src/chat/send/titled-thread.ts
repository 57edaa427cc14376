import { AppError, hasKind, messageOf } from '../../base/errors.ts';
import { type Message, timeOf } from '../../model/records.ts';
import { LISTED_AFTER, type Look } from './look.ts';
import { SoughtText } from './sought-text.ts';

// Two machines can begin the same thread at once. Each waits until all such titles can be listed, and takes the earliest.

/** They do so only if one's reading was too early to list the other's title, so the titles lie about this close. */
const RACE = 2n * LISTED_AFTER;

async function earliestStart(look: Look, title: SoughtText): Promise<Message | undefined> {
  const alike = look.messages.filter((one) => one.threadId && !one.threadedReply && title.readsLike(one));
  await look.identify(alike);
  return alike.find(look.isMine);
}

async function find(look: Look, title: SoughtText): Promise<Message | undefined> {
  await Promise.all([look.search(title), look.readLatest()]);
  await look.readWhatSearchLacks(async () => Boolean(await earliestStart(look, title)));
  const found = await earliestStart(look, title);
  if (!found) return undefined;

  const time = timeOf(found);
  // Search has found it further back, and would have found an earlier one too.
  if (!look.covers(time + 1n) && time <= look.sureUntil) return found;
  await look.catchUpTo(time);
  await look.readUntil(() => look.covers(time - RACE));
  return (await earliestStart(look, title)) ?? found;
}

async function begin(look: Look, title: SoughtText, post: () => Promise<Message>): Promise<Message> {
  const { sureUntil } = look;
  const outcome = await post().catch((error: unknown) => {
    if (hasKind(error, 'unknownOutcome')) return error;
    throw error;
  });
  if (!(outcome instanceof AppError)) look.addOwn([outcome]);
  await look.readAgainLater();
  await look.readUntil(() => look.covers(sureUntil));
  const start = (await earliestStart(look, title)) ?? outcome;
  if (!(start instanceof AppError)) return start;
  const why = messageOf(start.cause);
  throw new AppError(
    'temporary',
    `The thread could not be begun, so the message was not sent. ${why}`,
    'Run it again.',
  );
}

/** The first message of the thread that the user began with this text. If there is none, `post` posts one. */
export async function findOrBeginThread(look: Look, text: string, post: () => Promise<Message>): Promise<Message> {
  const title = new SoughtText(text);
  return (await find(look, title)) ?? begin(look, title, post);
}
