import type { Credentials } from '../auth/account.ts';
import { AppError, hasKind, messageOf } from '../base/errors.ts';
import { NetworkError } from '../base/http.ts';
import { isObject, type JsonObject, listOf, objectOf, parseJson, textOf } from '../base/json.ts';
import { withDeadline } from '../base/system.ts';
import { shellWord } from '../base/text.ts';
import { McpClient, type McpSettings, type RequestOptions, UnknownOutcomeError } from '../mcp/client.ts';
import { type MarkedParam, markedParams, paramHeaders } from '../mcp/param-headers.ts';
import { contentText, RPC, ServerError } from '../mcp/server-error.ts';
import { type CallOptions, effectOf, KNOWN_TOOLS, type ToolCall, type ToolResult, type Tools } from '../model/tools.ts';
import type { Ledger } from '../store/ledger.ts';
import { advise, unreadable } from './advice.ts';
import type { EndpointMemory } from './endpoint-memory.ts';
import { QuotaGate } from './quota-gate.ts';
import type { RequestBudget } from './request-budget.ts';
import { ServerClock } from './server-clock.ts';

const BEST_EFFORT_TIMEOUT_MS = 10_000;
const MOST_CATALOGUE_PAGES = 50;

export interface ServiceSettings extends Omit<McpSettings, 'onDate' | 'onSend'> {
  credentials?: Credentials;
  memory: EndpointMemory;
  budget: RequestBudget;
  ledger: Ledger;
  signal: AbortSignal;
  /** Says why the run is standing still. */
  onWait(reason: string, ms: number): void;
}

function omissionIn(...holders: JsonObject[]): AppError | undefined {
  const isFilled = (value: unknown): boolean =>
    Boolean(value) && (typeof value !== 'object' || Object.keys(value ?? {}).length > 0);
  if (!holders.some((holder) => isFilled(holder.omittedContent))) return undefined;
  return new AppError(
    'approval',
    "Your organisation's policy held back some of the results.",
    'Open Chat itself to see them, or ask your Workspace administrator.',
  );
}

function payloadOf(result: JsonObject, raw: boolean | undefined): ToolResult {
  const { resultType = 'complete', _meta, ...asItCame } = result;
  let data = result.structuredContent ?? parseJson(contentText(result));
  if (raw && !isObject(data) && (Array.isArray(result.content) || data !== undefined)) data = asItCame;
  if (!isObject(data) || resultType !== 'complete') throw unreadable('it holds no JSON result');
  return { data, whyIncomplete: omissionIn(data, result, objectOf(_meta)) };
}

export function mayHaveHappened({ name, arguments: args }: ToolCall, cause: unknown, isInterrupted: boolean): AppError {
  const place = textOf(args.threadId) ?? textOf(args.conversationId);
  const what =
    name === 'send_message' ? 'The message may or may not have been sent' : `${name} may or may not have run`;
  return new AppError(
    isInterrupted ? 'interrupted' : 'unknownOutcome',
    `${what}. ${messageOf(cause)}`,
    place
      ? `Look before you try again: chatmcp read ${shellWord(place)} --limit 5`
      : 'Look in Chat before you try again.',
    cause,
  );
}

function lacksHeaders(error: unknown): boolean {
  return (
    error instanceof AppError &&
    error.cause instanceof ServerError &&
    error.cause.evidence.rpcCode === RPC.headerMismatch
  );
}

/** The tools as Google's MCP server provides them. */
export class Service implements Tools {
  readonly serverClock: ServerClock;
  readonly #settings: ServiceSettings;
  readonly #client: McpClient;
  readonly #gate: QuotaGate;

  constructor(settings: ServiceSettings) {
    this.#settings = settings;
    this.serverClock = new ServerClock(settings.clock);
    this.#client = new McpClient({
      ...settings,
      onSend: () => settings.ledger.noteRequest(),
      onDate: (date, sentMs) => this.serverClock.note(date, sentMs),
    });
    this.#gate = new QuotaGate(settings.ledger, settings.clock);
  }

  async call(call: ToolCall, { signal = this.#settings.signal, purpose, raw }: CallOptions = {}): Promise<ToolResult> {
    const { budget } = this.#settings;
    const bestEffort = purpose === 'bestEffort';
    if (bestEffort && budget.remaining < 2) throw new Error('The last request is kept for the work itself.');
    const late = (): Error => new NetworkError('timeout', 'The look-up took too long.');
    const result = await budget.inLane(() =>
      bestEffort
        ? withDeadline(signal, BEST_EFFORT_TIMEOUT_MS, late, (limited) =>
            this.#callTool(call, { signal: limited, bestEffort }),
          )
        : this.#callTool(call, { signal, isSingleTry: purpose === 'singleTry' }),
    );
    try {
      return payloadOf(result, raw);
    } catch (error) {
      throw effectOf(call.name) === 'post' ? mayHaveHappened(call, error, false) : error;
    }
  }

  async catalogue(cursor?: string, { signal = this.#settings.signal }: CallOptions = {}): Promise<ToolResult> {
    const call = { name: 'tools/list', arguments: {} };
    const data = await this.#request(call.name, { cursor }, call, { signal, repeatable: true });
    // An empty cursor is a cursor. Only one that leads back to itself is how some servers write "no more".
    return { data: cursor === '' && data.nextCursor === '' ? { ...data, nextCursor: undefined } : data };
  }

  /** No known tool marks an argument as a header, so its schema is fetched only if the server asks for one. */
  async #callTool(
    call: ToolCall,
    options: Pick<RequestOptions, 'signal' | 'bestEffort' | 'isSingleTry'>,
  ): Promise<JsonObject> {
    const { memory } = this.#settings;
    const { name, arguments: args } = call;
    const attempt = (marked: MarkedParam[] | undefined): Promise<JsonObject> =>
      this.#request('tools/call', { name, arguments: args }, call, {
        ...options,
        repeatable: effectOf(name) !== 'post',
        paramHeaders: marked && paramHeaders(marked, args),
      });

    if (!KNOWN_TOOLS.has(name)) return attempt(await this.#markedParams(name, options.signal));
    try {
      return await attempt(memory.markedParams(name));
    } catch (error) {
      if (!lacksHeaders(error)) throw error;
      const marked = await this.#markedParams(name, options.signal);
      if (marked.length > 0) memory.noteMarkedParams(name, marked);
      return attempt(marked);
    }
  }

  /** None for a tool that the catalogue lacks or that cannot be looked up: the call itself will tell. */
  async #markedParams(name: string, signal: AbortSignal): Promise<MarkedParam[]> {
    let cursor: string | undefined;
    for (let pages = 0; pages < MOST_CATALOGUE_PAGES; pages++) {
      const page = await this.catalogue(cursor, { signal }).catch(() => undefined);
      const tool = listOf(page?.data.tools)
        .map(objectOf)
        .find((one) => one.name === name);
      if (tool) {
        const marked = markedParams(tool.inputSchema);
        if (marked) return marked;
        throw new AppError(
          'failure',
          `${name} was not called: its schema has an invalid x-mcp-header.`,
          "Report it to the server's owner.",
        );
      }
      if (typeof page?.data.nextCursor !== 'string') break;
      cursor = page.data.nextCursor;
    }
    return [];
  }

  async #request(method: string, params: JsonObject, call: ToolCall, options: RequestOptions): Promise<JsonObject> {
    const { budget, clock, credentials, onWait } = this.#settings;
    const { signal } = options;
    const explain = (error: unknown): unknown =>
      error instanceof ServerError ? advise(error, call.name, credentials, clock.now()) : error;
    const request = (): Promise<JsonObject> =>
      this.#client.request(method, params, {
        ...options,
        async admit() {
          signal.throwIfAborted();
          const waitMs = budget.book(call);
          if (waitMs === 0) return;
          onWait('Waiting to stay within the limit on requests a minute (--max-rate).', waitMs);
          await clock.sleep(waitMs, signal);
        },
        onRetry(error, waitMs) {
          if (error instanceof ServerError && error.reason === 'throttled') budget.slowDown();
          onWait(messageOf(explain(error)), waitMs);
        },
      });
    try {
      // The catalogue answers without a token, so it says nothing about a project's quota.
      if (method === 'tools/list') return await request();
      return await this.#gate.pass(request, effectOf(call.name) === 'read', signal);
    } catch (error) {
      if (!(error instanceof UnknownOutcomeError)) throw explain(error);
      const cause = explain(error.cause);
      const isRefusal = error.cause instanceof ServerError && hasKind(cause, 'usage', 'notFound', 'setup', 'approval');
      throw isRefusal ? cause : mayHaveHappened(call, cause, signal.aborted);
    }
  }
}
