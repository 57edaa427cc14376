import { AppError, hasKind, usageError } from '../../base/errors.ts';
import { DAY_MS } from '../../base/time.ts';
import type { Place } from '../../model/links.ts';
import { type Message, type ShownMessage, timeOf } from '../../model/records.ts';
import type { ToolCall } from '../../model/tools.ts';
import type { ChatContext } from '../context.ts';
import { DryRunStop } from '../guard.ts';
import { hasThreads } from '../names/places.ts';
import { Look } from './look.ts';
import { callToPost, type Posted, post, postParts, type Target } from './post.ts';
import { type Parts, postedInThread, postedLast } from './posted-before.ts';
import { SoughtText } from './sought-text.ts';
import { findOrBeginThread } from './titled-thread.ts';
import { Turn } from './turn.ts';

const TITLE_LASTS_MS = 30 * DAY_MS;

export interface Repeatable {
  /** The Markdown of the first message of the thread to answer in. */
  title?: string;
  once?: boolean;
  /** How old an earlier copy may be. By default it is any age in a thread, and a day outside one. */
  onceWithinMs?: number;
}

/** One send that looks in Chat before it posts. */
class Sending {
  readonly #chat: ChatContext;
  readonly #turn: Turn;
  readonly #parts: string[];
  readonly #options: Repeatable;
  #target: Target;
  #title: Message | undefined;

  constructor(chat: ChatContext, turn: Turn, target: Target, parts: string[], options: Repeatable) {
    this.#chat = chat;
    this.#turn = turn;
    this.#target = target;
    this.#parts = parts;
    this.#options = options;
  }

  async run(): Promise<Posted[]> {
    const { title, once } = this.#options;
    const lookAtTitle = title === undefined ? undefined : await this.#enterThread(title);
    if (!once) return postParts(this.#target, this.#parts, (call) => this.#post(call));

    const look = lookAtTitle ?? this.#newLook();
    if (!lookAtTitle) await look.readLatest();
    const earlier = (await this.#postedIn(look)).map((message): Posted => ({ ...message, repeated: true }));
    return postParts(this.#target, this.#parts, (call, index) => this.#postOrFind(call, index), earlier);
  }

  /** Gives the look that found the title, if that has read the whole thread on its way. */
  async #enterThread(text: string): Promise<Look | undefined> {
    const { conversationId } = this.#target;
    const look = new Look(this.#chat, { conversationId }, TITLE_LASTS_MS, this.#turn.expected);
    const call = callToPost(conversationId, text);
    const title = await findOrBeginThread(look, text, () => this.#post(call)).catch((error: unknown) => {
      if (!(error instanceof DryRunStop)) throw error;
      this.#chat.notify('There is no such thread yet. The first call would begin it, and the rest would go there.');
      throw new DryRunStop([call, ...this.#parts.map((part) => callToPost(conversationId, part))]);
    });
    this.#title = title;
    this.#target = { ...this.#target, threadId: title.threadId };
    if (!look.covers(timeOf(title) + 1n)) return undefined;
    look.narrowTo(this.#periodMs);
    return look;
  }

  get #periodMs(): number {
    return this.#options.onceWithinMs ?? (this.#target.threadId ? Number.POSITIVE_INFINITY : DAY_MS);
  }

  #newLook(): Look {
    return new Look(this.#chat, this.#target, this.#periodMs, this.#turn.expected);
  }

  async #postedIn(look: Look): Promise<ShownMessage[]> {
    const chat = this.#chat;
    const { threadId, isThreaded } = this.#target;
    const sought = this.#parts.map((part) => new SoughtText(part)) as Parts;
    const found = threadId
      ? await postedInThread(chat, look, { threadId, title: this.#title }, sought)
      : await postedLast(chat, look, isThreaded, sought);
    return chat.directory.withKnownNames(found);
  }

  #post(call: ToolCall): Promise<ShownMessage> {
    return this.#turn.posting(() => post(this.#chat, call));
  }

  /** A post that is not found may still be on its way, so it is never made a second time here. */
  async #postOrFind(call: ToolCall, index: number): Promise<ShownMessage> {
    try {
      return await this.#post(call);
    } catch (error) {
      if (!hasKind(error, 'unknownOutcome')) throw error;
      const found = await this.#findLater(index).catch(() => undefined);
      if (found) return found;
      const kind = this.#chat.signal.aborted ? 'interrupted' : error.kind;
      throw new AppError(kind, error.message, 'Run the same command again: --once looks before it posts.', error);
    }
  }

  async #findLater(index: number): Promise<ShownMessage | undefined> {
    const look = this.#newLook();
    await look.readAgainLater();
    return (await this.#postedIn(look))[index];
  }
}

/** Sends under --thread or --once. If the look fails, nothing is posted. */
export async function sendRepeatably(
  chat: ChatContext,
  place: Place,
  parts: string[],
  options: Repeatable,
): Promise<Posted[]> {
  const { conversationId, threadId } = place;
  chat.source.require('writing');
  chat.policy?.check('read', conversationId);
  const isThreaded = await hasThreads(chat, place);
  if (options.title !== undefined && !isThreaded)
    throw usageError('Direct messages and group chats have no threads.', 'Leave out --thread, or send to a space.');
  if (options.title !== undefined && threadId)
    throw usageError(
      'That place is a thread already, and --thread names another.',
      'Give the space, or leave out --thread.',
    );

  const turn = new Turn(chat, conversationId);
  try {
    await turn.take();
    const target = { conversationId, threadId: isThreaded ? threadId : undefined, isThreaded };
    return await new Sending(chat, turn, target, parts, options).run();
  } finally {
    turn.end();
  }
}
