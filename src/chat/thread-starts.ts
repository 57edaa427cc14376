import { listOf } from '../base/json.ts';
import { conversationIdOf } from '../model/links.ts';
import { isMessage } from '../model/record-shapes.ts';
import type { Message } from '../model/records.ts';
import type { ToolResult, Tools } from '../model/tools.ts';
import { collectPartial, paginate } from '../paging/paginate.ts';
import type { ToolContext } from '../service/context.ts';
import { historyListing } from '../service/history.ts';

const MOST_KEPT = 2000;
/** For one page of results. Replies in further threads are shown without their first message. */
const MOST_LOOK_UPS = 25;
/** The first message comes last, and is not worth paging a long thread for. */
const MOST_MESSAGES = 150;

/** The first messages of threads, for saying what a reply answers. They are held in memory only. */
export class ThreadStarts {
  /** Whether a display will ask for them. */
  isWanted = false;
  readonly #context: ToolContext;
  readonly #starts = new Map<string, Message | undefined>();

  constructor(context: ToolContext) {
    this.#context = context;
  }

  get(threadId: string): Message | undefined {
    return this.#starts.get(threadId);
  }

  has(threadId: string | undefined): boolean {
    return !threadId || this.#starts.has(threadId);
  }

  /** The same tools, with the first messages that pass through them kept. */
  notingIn(tools: Tools): Tools {
    const note = (result: ToolResult): ToolResult => {
      const starts = listOf(result.data.messages)
        .filter(isMessage)
        .filter((message) => !message.threadedReply);
      for (const message of starts) if (message.threadId) this.#starts.set(message.threadId, message);
      this.#trim();
      return result;
    };
    return {
      ...tools,
      call: (call, options) => (this.isWanted ? tools.call(call, options).then(note) : tools.call(call, options)),
    };
  }

  /** Looks up the threads of replies whose first message is neither among these nor known. */
  async findFor(messages: Message[]): Promise<void> {
    const here = new Set(messages.flatMap((message) => (message.threadedReply ? [] : message.threadId)));
    const threadIds = new Set(
      messages.flatMap(({ threadId }) =>
        threadId && !here.has(threadId) && !this.#starts.has(threadId) ? threadId : [],
      ),
    );
    await Promise.all(
      [...threadIds].slice(-MOST_LOOK_UPS).map(async (threadId) => {
        const listing = historyListing(
          this.#context,
          { conversationId: conversationIdOf(threadId), threadId },
          {},
          'bestEffort',
        );
        const { records, failure } = await collectPartial(paginate(this.#context, listing, { limit: MOST_MESSAGES }));
        if (!failure)
          this.#starts.set(
            threadId,
            records.find((message) => !message.threadedReply),
          );
      }),
    );
    this.#trim();
  }

  #trim(): void {
    for (const threadId of this.#starts.keys()) {
      if (this.#starts.size <= MOST_KEPT) break;
      this.#starts.delete(threadId);
    }
  }
}
