import pLimit from 'p-limit';
import { version } from '../../package.json';
import type { Approver } from '../base/approval.ts';
import type { Credentials } from '../base/credentials.ts';
import { isObject, type JsonObject, objectOf, textOf } from '../base/json.ts';
import type { Network } from '../base/network.ts';
import { Exit, messageOf, Problem } from '../base/problem.ts';
import type { Clock } from '../base/system.ts';
import { answer } from './approval.ts';
import { Failure } from './failure.ts';
import { type RpcReply, readReply } from './reply.ts';
import { Retries } from './retry.ts';

const REVISION = '2026-07-28';
const META = {
  'io.modelcontextprotocol/protocolVersion': REVISION,
  'io.modelcontextprotocol/clientInfo': { name: 'chatmcp', version },
  'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
};
const MOST_ROUNDS = 3;
const PENDING_WAIT_MS = 500;

export interface ClientSettings {
  endpoint: URL;
  network: Network;
  clock: Clock;
  credentials?: Pick<Credentials, 'token' | 'renew'>;
  quotaProject?: string;
  approver: Approver;
  trace(line: string): void;
}

export interface RequestOptions {
  signal: AbortSignal;
  /** Whether it does no harm to make this request twice. */
  repeatable: boolean;
  /** Give up, rather than retry or ask the person. */
  casual?: boolean;
  /** Awaited before each HTTP request. */
  admit?(): Promise<void>;
  onRetry?(error: unknown, waitMs: number): void;
}

/** A request that must not be repeated reached the server, and nothing shows that it was turned away. */
export class UnknownOutcome extends Error {}

function wasTurnedAway(error: unknown): boolean {
  return error instanceof Failure && ['unauthenticated', 'throttled', 'rejected'].includes(error.kind);
}

export class McpClient {
  readonly #settings: ClientSettings;
  readonly #onePromptAtATime = pLimit(1);
  #lastId = 0;

  constructor(settings: ClientSettings) {
    this.#settings = settings;
  }

  /** Makes a request, through any rounds of approval that it meets. */
  async request(method: string, params: JsonObject, options: RequestOptions): Promise<RpcReply> {
    const { approver, clock } = this.#settings;
    let reply = await this.#requestWithRetries(method, params, options);

    for (let round = 1; reply.result.resultType === 'input_required'; round++) {
      if (round > MOST_ROUNDS || options.casual) {
        throw new Problem(Exit.approval, 'The service is still waiting for an approval.', 'Run the command again.');
      }
      const { requestState } = reply.result;
      const questions = objectOf(reply.result.inputRequests);
      const { inputResponses, refused } =
        Object.keys(questions).length > 0
          ? await this.#onePromptAtATime(() => answer(questions, approver, options.signal))
          : await clock
              .sleep(PENDING_WAIT_MS, options.signal)
              .then(() => ({ inputResponses: undefined, refused: false }));

      const next = this.#requestWithRetries(method, { ...params, requestState, inputResponses }, options);
      if (refused) {
        // The service words a refusal in the user's language, so the choice itself is the surer sign.
        await next.catch(() => {});
        throw new Problem(
          Exit.approval,
          'You refused the approval, so nothing was done.',
          'Run it again to be asked again.',
        );
      }
      reply = await next;
    }
    return reply;
  }

  async #requestWithRetries(method: string, params: JsonObject, options: RequestOptions): Promise<RpcReply> {
    const { credentials, clock } = this.#settings;
    const retries = new Retries();
    let hasRenewed = false;

    for (;;) {
      await options.admit?.();
      let token: string | undefined;
      let wasSent = false;
      try {
        token = await credentials?.token();
        return await this.#post(method, params, token, options.signal, () => {
          wasSent = true;
        });
      } catch (error) {
        if (wasSent && !options.repeatable && !wasTurnedAway(error)) {
          throw new UnknownOutcome(messageOf(error), { cause: error });
        }
        if (token && !hasRenewed && error instanceof Failure && error.kind === 'unauthenticated') {
          hasRenewed = true;
          if (await credentials?.renew(token)) continue;
        }
        const waitMs = options.casual ? undefined : retries.waitAfter(error, clock.now());
        if (waitMs === undefined) throw error;
        options.onRetry?.(error, waitMs);
        await clock.sleep(waitMs, options.signal);
      }
    }
  }

  #post(
    method: string,
    params: JsonObject,
    token: string | undefined,
    signal: AbortSignal,
    onSend: () => void,
  ): Promise<RpcReply> {
    const { endpoint, network, quotaProject, clock, trace } = this.#settings;
    const id = ++this.#lastId;
    const name = textOf(params.name);
    const headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': REVISION,
      'mcp-method': method,
      ...(name && { 'mcp-name': name }),
      ...(token && { authorization: `Bearer ${token}` }),
      ...(quotaProject && { 'x-goog-user-project': quotaProject }),
    };
    const body = JSON.stringify({ jsonrpc: '2.0', id, method, params: { ...params, _meta: META } });

    const startedMs = clock.now();
    trace(`> ${id} ${name ?? method}${isObject(params.arguments) ? ` ${JSON.stringify(params.arguments)}` : ''}`);
    return network.post({ url: endpoint, headers, body, signal, onSend }, (reply) => {
      trace(`< ${id} HTTP ${reply.status} after ${clock.now() - startedMs} ms`);
      return readReply(reply, id);
    });
  }
}
