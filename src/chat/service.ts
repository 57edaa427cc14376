import type { Credentials } from '../base/credentials.ts';
import { isObject, type JsonObject, objectOf, parseJson, textOf } from '../base/json.ts';
import { Exit, hasExitCode, messageOf, Problem } from '../base/problem.ts';
import { withDeadline } from '../base/system.ts';
import { shellWord } from '../base/text.ts';
import { type CallOptions, effectOf, type ToolCall, type ToolResult, type Tools } from '../base/tools.ts';
import { type ClientSettings, McpClient, UnknownOutcome } from '../mcp/client.ts';
import { contentText, Failure } from '../mcp/failure.ts';
import type { RpcReply } from '../mcp/reply.ts';
import { advise, unreadable } from './advice.ts';
import type { Allowance } from './allowance.ts';

const NICETY_TIMEOUT_MS = 10_000;

export interface ServiceSettings extends ClientSettings {
  credentials?: Credentials;
  allowance: Allowance;
  signal: AbortSignal;
  /** Says why the run is standing still. */
  onWait(reason: string, ms: number): void;
}

function omissionIn(...places: JsonObject[]): Problem | undefined {
  const isFilled = (value: unknown): boolean =>
    Boolean(value) && (typeof value !== 'object' || Object.keys(value ?? {}).length > 0);
  if (!places.some((place) => isFilled(place.omittedContent))) return undefined;
  return new Problem(
    Exit.approval,
    "Your organisation's policy held back some of the results.",
    'Open Chat itself to see them, or ask your Workspace administrator.',
  );
}

function payloadOf(result: JsonObject): ToolResult {
  const data = result.structuredContent ?? parseJson(contentText(result));
  if (!isObject(data) || (result.resultType ?? 'complete') !== 'complete') throw unreadable('it holds no JSON result');
  return { data, shortfall: omissionIn(data, result, objectOf(result._meta)) };
}

export function mayHaveHappened({ name, arguments: args }: ToolCall, cause: unknown, isInterrupted: boolean): Problem {
  const place = textOf(args.threadId) ?? textOf(args.conversationId);
  const what =
    name === 'send_message' ? 'The message may or may not have been sent' : `${name} may or may not have run`;
  return new Problem(
    isInterrupted ? Exit.interrupted : Exit.unknownOutcome,
    `${what}. ${messageOf(cause)}`,
    place
      ? `Look before you try again: chatmcp read ${shellWord(place)} --limit 5`
      : 'Look in Chat before you try again.',
    cause,
  );
}

/** The tools as Google's MCP server provides them. */
export class Service implements Tools {
  /** The server's clock at its latest answer. */
  serverDate?: string;
  readonly #settings: ServiceSettings;
  readonly #client: McpClient;

  constructor(settings: ServiceSettings) {
    this.#settings = settings;
    this.#client = new McpClient(settings);
  }

  async call(call: ToolCall, { signal = this.#settings.signal, purpose }: CallOptions = {}): Promise<ToolResult> {
    const { allowance } = this.#settings;
    const params = { name: call.name, arguments: call.arguments };
    if (purpose === 'nicety') {
      if (allowance.remaining < 2) throw new Error('The last request is kept for the work itself.');
      const late = (): Error => new Error('The look-up took too long.');
      const reply = await allowance.inLane(() =>
        withDeadline(signal, NICETY_TIMEOUT_MS, late, (limited) =>
          this.#request('tools/call', params, call, limited, true),
        ),
      );
      return payloadOf(reply.result);
    }

    const { result } = await allowance.inLane(() => this.#request('tools/call', params, call, signal, false));
    try {
      return payloadOf(result);
    } catch (error) {
      throw effectOf(call.name) === 'post' ? mayHaveHappened(call, error, false) : error;
    }
  }

  async catalogue(cursor?: string): Promise<ToolResult> {
    const call = { name: 'tools/list', arguments: {} };
    return { data: (await this.#request(call.name, { cursor }, call, this.#settings.signal, false)).result };
  }

  async #request(
    method: string,
    params: JsonObject,
    call: ToolCall,
    signal: AbortSignal,
    casual: boolean,
  ): Promise<RpcReply> {
    const { allowance, clock, credentials, onWait } = this.#settings;
    const explain = (error: unknown): unknown =>
      error instanceof Failure ? advise(error, call.name, credentials, clock.now()) : error;
    try {
      const reply = await this.#client.request(method, params, {
        signal,
        casual,
        repeatable: method === 'tools/list' || effectOf(call.name) !== 'post',
        async admit() {
          signal.throwIfAborted();
          const waitMs = allowance.book(call);
          if (waitMs === 0) return;
          onWait('Keeping within the allowance for a minute (--max-rate).', waitMs);
          await clock.sleep(waitMs, signal);
        },
        onRetry(error, waitMs) {
          if (error instanceof Failure && error.kind === 'throttled') allowance.slowDown();
          onWait(messageOf(explain(error)), waitMs);
        },
      });
      this.serverDate = reply.date;
      return reply;
    } catch (error) {
      if (!(error instanceof UnknownOutcome)) throw explain(error);
      const cause = explain(error.cause);
      const isRefusal =
        error.cause instanceof Failure && hasExitCode(cause, Exit.usage, Exit.notFound, Exit.setup, Exit.approval);
      throw isRefusal ? cause : mayHaveHappened(call, cause, signal.aborted);
    }
  }
}
