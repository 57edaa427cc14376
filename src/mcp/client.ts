import pLimit from 'p-limit';
import type { Approver } from '../base/approval.ts';
import { AppError, messageOf } from '../base/errors.ts';
import { NetworkError } from '../base/http.ts';
import { isObject, type JsonObject, objectOf } from '../base/json.ts';
import type { Network } from '../base/network.ts';
import type { Clock } from '../base/system.ts';
import { answer } from './approval.ts';
import { type Dialect, type Envelope, envelope, REVISION } from './dialect.ts';
import { readResult } from './reply.ts';
import { Retries } from './retry.ts';
import { RPC, refusesProtocol, ServerError } from './server-error.ts';

const MOST_ROUNDS = 3;
const PENDING_WAIT_MS = 500;

export interface McpSettings {
  endpoint: URL;
  network: Network;
  clock: Clock;
  credentials?: { token(): Promise<string>; renew(refused: string): Promise<boolean> };
  quotaProject?: string;
  /** Which form of request to try first. The client sets it when the other one proves right. */
  memory: { dialect: Dialect };
  approver: Approver;
  trace(line: string): void;
  /** Called as each HTTP request leaves. */
  onSend(): void;
  /** Hears the server's Date header, and when by our clock the request left. */
  onDate(date: string, sentMs: number): void;
}

export interface RequestOptions {
  signal: AbortSignal;
  /** Whether it does no harm to make this request twice. */
  repeatable: boolean;
  /** Give up, rather than retry or ask the person. */
  bestEffort?: boolean;
  /** Give up rather than retry, but still ask the person. */
  isSingleTry?: boolean;
  /** Arguments that are repeated as headers. */
  paramHeaders?: Record<string, string>;
  /** Awaited before each HTTP request. */
  admit?(): Promise<void>;
  onRetry?(error: unknown, waitMs: number): void;
}

/** A request that must not be repeated reached the server, and nothing shows that it was turned away. */
export class UnknownOutcomeError extends Error {}

function wasTurnedAway(error: unknown): boolean {
  const reason = error instanceof ServerError || error instanceof NetworkError ? error.reason : '';
  return ['unauthenticated', 'throttled', 'rejected', 'refused'].includes(reason);
}

export class McpClient {
  readonly #settings: McpSettings;
  readonly #onePromptAtATime = pLimit(1);
  #lastId = 0;

  constructor(settings: McpSettings) {
    this.#settings = settings;
  }

  /** Makes a request, through any rounds of approval that it meets. */
  async request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    const { approver, clock } = this.#settings;
    let result = await this.#requestInEitherDialect(method, params, options);

    for (let round = 1; result.resultType === 'input_required'; round++) {
      if (round > MOST_ROUNDS || options.bestEffort) {
        throw new AppError('approval', 'The service is still waiting for an approval.', 'Run the command again.');
      }
      const { requestState } = result;
      const questions = objectOf(result.inputRequests);
      const { inputResponses, refused } =
        Object.keys(questions).length > 0
          ? await this.#onePromptAtATime(() => answer(questions, approver, options.signal))
          : await clock
              .sleep(PENDING_WAIT_MS, options.signal)
              .then(() => ({ inputResponses: undefined, refused: false }));

      const next = this.#requestInEitherDialect(method, { ...params, requestState, inputResponses }, options);
      if (refused) {
        // The service words a refusal in the user's language, so the choice itself is the surer sign.
        await next.catch(() => {});
        throw new AppError(
          'approval',
          'You refused the approval, so nothing was done.',
          'Run it again to be asked again.',
        );
      }
      result = await next;
    }
    return result;
  }

  /** A request that was refused for its form has not run, so even a send may be made again in the other form. */
  async #requestInEitherDialect(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    const { memory } = this.#settings;
    const first = memory.dialect;
    try {
      return await this.#requestWithRetries(first, method, params, options);
    } catch (error) {
      if (!refusesProtocol(error)) throw error;
      const { revisions, rpcCode, text } = error.evidence;
      // A bare status is not clear enough to post again on.
      if (!options.repeatable && !rpcCode && !text) throw error;
      // The revision is right and a header is missing, which the caller can mend.
      if (first === 'current' && rpcCode === RPC.headerMismatch && !options.paramHeaders) throw error;
      const second = first === 'plain' || revisions?.includes(REVISION) ? 'current' : 'plain';
      const result = await this.#requestWithRetries(second, method, params, options);
      // The catalogue is open to requests that a call is not.
      if (second !== first && method === 'tools/call') memory.dialect = second;
      return result;
    }
  }

  async #requestWithRetries(
    dialect: Dialect,
    method: string,
    params: JsonObject,
    options: RequestOptions,
  ): Promise<JsonObject> {
    const { credentials, clock, onSend } = this.#settings;
    const retries = new Retries();
    let hasRenewed = false;

    for (;;) {
      await options.admit?.();
      let token: string | undefined;
      let wasSent = false;
      try {
        token = await credentials?.token();
        return await this.#post(envelope(dialect, method, params, options.paramHeaders), token, options.signal, () => {
          wasSent = true;
          onSend();
        });
      } catch (error) {
        if (wasSent && !options.repeatable && !wasTurnedAway(error)) {
          throw new UnknownOutcomeError(messageOf(error), { cause: error });
        }
        if (token && !hasRenewed && error instanceof ServerError && error.reason === 'unauthenticated') {
          hasRenewed = true;
          if (await credentials?.renew(token)) continue;
        }
        const waitMs = options.bestEffort || options.isSingleTry ? undefined : retries.waitAfter(error, clock.now());
        if (waitMs === undefined) throw error;
        options.onRetry?.(error, waitMs);
        await clock.sleep(waitMs, options.signal);
      }
    }
  }

  #post(
    { method, params, headers: mcpHeaders }: Envelope,
    token: string | undefined,
    signal: AbortSignal,
    onSend: () => void,
  ): Promise<JsonObject> {
    const { endpoint, network, quotaProject, clock, trace, onDate } = this.#settings;
    const id = ++this.#lastId;
    const headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...mcpHeaders,
      ...(token && { authorization: `Bearer ${token}` }),
      ...(quotaProject && { 'x-goog-user-project': quotaProject }),
    };
    const body = JSON.stringify({ jsonrpc: '2.0', id, method, params });

    const sentMs = clock.now();
    trace(
      `> ${id} ${params.name ?? method}${isObject(params.arguments) ? ` ${JSON.stringify(params.arguments)}` : ''}`,
    );
    return network.post({ url: endpoint, headers, body, signal, onSend }, async (reply) => {
      trace(`< ${id} HTTP ${reply.status} after ${clock.now() - sentMs} ms`);
      const result = await readResult(reply, id);
      // Only now, since an error page may carry a proxy's time.
      onDate(reply.header('date') ?? '', sentMs);
      return result;
    });
  }
}
