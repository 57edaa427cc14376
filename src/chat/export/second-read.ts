import { compareInstants, earliest, type Instant } from '../../base/time.ts';
import { type Conversation, type Message, timeOf } from '../../model/records.ts';
import type { ToolContext } from '../../service/context.ts';
import { HISTORY_PAGE, timesOf } from '../../service/history.ts';
import { lacksLatest, listFrom } from './listed.ts';

/** What a second read says of a conversation's messages that are marked as removed. */
export class SecondRead {
  readonly gone = new Set<string>();
  /** Those that Chat lists after all. */
  readonly found = new Map<string, Message>();
  readonly #listed = new Map<string, Message>();
  readonly #context: ToolContext;
  readonly #conversation: Conversation;
  /** Both oldest first. */
  readonly #marked: { messageId: string; time: Instant }[] = [];
  readonly #otherTimes: Instant[] = [];

  constructor(context: ToolContext, conversation: Conversation, held: Iterable<Message>) {
    this.#context = context;
    this.#conversation = conversation;
    for (const message of held) {
      if (!message.createTime) continue;
      if (message.removed) this.#marked.push({ messageId: message.messageId, time: timeOf(message) });
      else this.#otherTimes.push(timeOf(message));
    }
    this.#marked.sort((a, b) => compareInstants(a.time, b.time));
    this.#otherTimes.sort(compareInstants);
  }

  /** Newest first. A message is gone if one list has messages on both sides of it, and not the message itself. */
  async run(): Promise<void> {
    let above: Instant | undefined;
    for (let next = this.#marked.at(-1); next; next = this.#marked.at(-1)) {
      const { time } = next;
      const held = this.#otherTimes.find((other) => other > time);
      const start = above !== undefined && above > time ? earliest(above, held) : held;
      const { records, whyIncomplete } = await this.#listFrom(start, time);
      if (whyIncomplete) return;
      for (const message of records) this.#listed.set(message.messageId, message);

      const times = timesOf(records);
      const [newest, oldest = time] = [times[0], times.at(-1)];
      // Nothing lies above the newest message, so there the list of conversations has to agree.
      const isTop = start === undefined && newest !== undefined && !lacksLatest(this.#conversation, records);
      const isBeginning = oldest >= time && (await this.#beginsWith(records, time));
      for (let one = this.#marked.at(-1); one; one = this.#marked.at(-1)) {
        const hasEarlier = isBeginning || oldest < one.time;
        const hasLater = isTop || (newest !== undefined && newest > one.time);
        if (!hasEarlier && one.time < time && oldest < time) break;
        const listed = this.#listed.get(one.messageId);
        if (listed) this.found.set(one.messageId, listed);
        else if (hasEarlier && hasLater) this.gone.add(one.messageId);
        this.#marked.pop();
      }
      // What was just found again is a nearer place to start from than any message that was held.
      above = times.findLast((listed) => listed > (this.#marked.at(-1)?.time ?? listed));
    }
  }

  /** From the message at `start`, or from the newest, to one from before `time`. */
  #listFrom(start: Instant | undefined, time: Instant): ReturnType<typeof listFrom> {
    const until = start === undefined ? undefined : start + 1n;
    const isPast = (listed: Message[]): boolean => timesOf(listed).some((other) => other < time);
    return listFrom(this.#context, this.#conversation.conversationId, { until }, isPast);
  }

  /**
   * Nothing lies below the oldest message, so there three things have to agree: the list ends with room to spare, the
   * folder knows of nothing earlier that is still there, and to ask for just what is earlier gives nothing else.
   */
  async #beginsWith(records: Message[], time: Instant): Promise<boolean> {
    if (records.length === 0 || records.length >= HISTORY_PAGE) return false;
    if (this.#otherTimes.some((other) => other < time)) return false;
    const earlier = await this.#listFrom(time, time);
    return !earlier.whyIncomplete && earlier.records.every(({ messageId }) => this.#listed.has(messageId));
  }
}
