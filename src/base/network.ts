import { pipeline, Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { version } from '../../package.json';
import { Exit, errorCode, messageOf, Problem, usageProblem } from './problem.ts';
import { keepSecret } from './secrets.ts';
import { type Env, withDeadline } from './system.ts';

const LARGEST_REPLY = 64 * 1024 * 1024;
const CERTIFICATE_FAULT = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_SSL|ERR_TLS/;

const zlib = (): typeof import('node:zlib') => process.getBuiltinModule('node:zlib');

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
  /** Called just before the first byte leaves. Until then the server cannot have seen the request. */
  onSend?: () => void;
}

export interface HttpReply {
  status: number;
  header(name: string): string | undefined;
  /** Decompressed and decoded, as it arrives. */
  text: AsyncIterable<string>;
}

/** The exchange broke off. The server gave no answer, or only a part of one. */
export class NetworkProblem extends Problem {
  readonly kind: 'connection' | 'timeout' | 'certificate';

  constructor(kind: NetworkProblem['kind'], message: string, cause?: unknown) {
    const fix = {
      connection: 'Check the network, HTTPS_PROXY and the address, then run it again.',
      timeout: 'Run it again, or allow longer with --timeout.',
      certificate:
        "Check this machine's clock. Behind a proxy that inspects TLS, name its certificate in NODE_EXTRA_CA_CERTS.",
    }[kind];
    super(kind === 'certificate' ? Exit.setup : Exit.temporary, message, fix, cause);
    this.kind = kind;
  }
}

/** All HTTP that the program sends, on kept-alive connections. Redirects are never followed. */
export class Network {
  readonly #env: Env;
  readonly #timeoutMs: number;
  readonly #dispatchers = new Map<string | undefined, Promise<Dispatcher>>();

  constructor(env: Env, timeoutMs: number) {
    this.#env = env;
    this.#timeoutMs = timeoutMs;
  }

  /** POSTs, and hands the reply to `read`. The time limit covers both. */
  async post<T>(request: HttpRequest, read: (reply: HttpReply) => Promise<T>): Promise<T> {
    const dispatcher = await this.#dispatcherFor(request.url);
    const late = (): Error =>
      new NetworkProblem('timeout', `${request.url.host} did not answer within ${this.#timeoutMs / 1000} s.`);
    return withDeadline(request.signal, this.#timeoutMs, late, async (signal) =>
      read(await dispatch(dispatcher, { ...request, signal })),
    );
  }

  /** The proxy that the environment names, which NO_PROXY may still bypass. Plain HTTP would show it the token. */
  proxyFor(url: URL): URL | undefined {
    const setting = (this.#env.https_proxy || this.#env.HTTPS_PROXY)?.trim();
    if (!setting || url.protocol !== 'https:') return undefined;
    const address = setting.includes('://') ? setting : `http://${setting}`;
    if (!URL.canParse(address)) {
      throw usageProblem('HTTPS_PROXY is not an address.', 'Set it to one such as http://proxy.example.com:3128.');
    }
    const proxy = new URL(address);
    keepSecret(proxy.password);
    return proxy;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#dispatchers.values()].map(async (dispatcher) => (await dispatcher).destroy()));
  }

  #dispatcherFor(url: URL): Promise<Dispatcher> {
    const proxy = this.proxyFor(url)?.href;
    const dispatcher = this.#dispatchers.get(proxy) ?? this.#newDispatcher(proxy);
    this.#dispatchers.set(proxy, dispatcher);
    return dispatcher;
  }

  async #newDispatcher(httpsProxy: string | undefined): Promise<Dispatcher> {
    const { directDispatcher, proxyDispatcher } = await import('./dispatchers.ts');
    return httpsProxy
      ? proxyDispatcher(httpsProxy, this.#env.no_proxy || this.#env.NO_PROXY || '')
      : directDispatcher();
  }
}

export async function wholeText(reply: HttpReply): Promise<string> {
  let text = '';
  for await (const part of reply.text) text += part;
  return text;
}

function dispatch(dispatcher: Dispatcher, { url, headers, body, signal, onSend }: HttpRequest): Promise<HttpReply> {
  return new Promise((resolve, reject) => {
    // The error also reaches whoever reads the stream; until someone does, it must not count as uncaught.
    const bytes = new Readable({ read() {} }).on('error', reject);
    let ended = false;
    dispatcher.dispatch(
      {
        origin: url.origin,
        path: url.pathname + url.search,
        method: 'POST',
        // Google compresses only for a user agent that mentions gzip.
        headers: { ...headers, 'accept-encoding': 'gzip', 'user-agent': `chatmcp/${version} (gzip)` },
        body,
      },
      {
        onRequestStart(controller) {
          if (signal.aborted) return controller.abort(signal.reason);
          signal.addEventListener('abort', () => ended || controller.abort(signal.reason), { once: true });
          onSend?.();
          // Loaded while the server is thinking.
          if (url.protocol === 'https:') setImmediate(zlib);
        },
        onResponseStart(_controller, status, received) {
          if (status < 200) return;
          const header = (name: string): string | undefined => received[name]?.toString();
          resolve({ status, header, text: decode(bytes, header('content-encoding'), url) });
        },
        onResponseData(_controller, chunk) {
          bytes.push(chunk);
        },
        onResponseEnd() {
          ended = true;
          bytes.push(null);
        },
        onResponseError(_controller, error) {
          ended = true;
          bytes.destroy(brokenExchange(error, url));
        },
      },
    );
  });
}

async function* decode(bytes: Readable, encoding: string | undefined, url: URL): AsyncGenerator<string> {
  const plain = /gzip/i.test(encoding ?? '') ? pipeline(bytes, zlib().createGunzip(), () => {}) : bytes;
  const decoder = new TextDecoder();
  let size = 0;
  try {
    for await (const chunk of plain) {
      size += chunk.length;
      if (size > LARGEST_REPLY) {
        throw new Problem(Exit.failure, `The reply from ${url.host} is over 64 MiB.`, 'Ask for less with --page-size.');
      }
      yield decoder.decode(chunk, { stream: true });
    }
  } catch (error) {
    throw brokenExchange(error, url);
  }
}

function brokenExchange(error: unknown, url: URL): Problem {
  if (error instanceof Problem) return error;
  return CERTIFICATE_FAULT.test(errorCode(error) ?? '')
    ? new NetworkProblem('certificate', `No trusted TLS connection to ${url.host}: ${messageOf(error)}.`, error)
    : new NetworkProblem('connection', `The connection to ${url.host} failed: ${messageOf(error)}.`, error);
}
