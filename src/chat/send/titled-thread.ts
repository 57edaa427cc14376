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
  if (!look.covers(time + 1n) && time < look.sureUntil) return found;
  await look.catchUpTo(time);
  await look.readUntil(() => look.covers(time - RACE));
  return (await earliestStart(look, title)) ?? found;
}

async function begin(look: Look, title: SoughtText, post: () => Promise<Message>): Promise<Message> {
  const { sureUntil } = look;
  let doubt: AppError | undefined;
  try {
    look.addOwn([await post()]);
  } catch (error) {
    if (!hasKind(error, 'unknownOutcome')) throw error;
    doubt = error;
  }
  await look.readAgainLater();
  await look.readUntil(() => look.covers(sureUntil));
  const start = await earliestStart(look, title);
  if (start) return start;
  const why = doubt ? messageOf(doubt.cause) : 'The service does not give the title back as it was posted.';
  throw new AppError(
    doubt ? 'temporary' : 'failure',
    `The thread could not be begun, so the message was not sent. ${why}`,
    doubt ? 'Run it again.' : 'Try a title of plain words.',
  );
}

/** The first message of the thread that the user began with this text. If there is none, `post` posts one. */
export async function findOrBeginThread(look: Look, text: string, post: () => Promise<Message>): Promise<Message> {
  const title = new SoughtText(text);
  return (await find(look, title)) ?? begin(look, title, post);
}
