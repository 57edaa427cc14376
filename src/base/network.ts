import { pipeline, type Readable } from 'node:stream';
import { AppError, usageError } from './errors.ts';
import { brokenExchange, type HttpRequest, NetworkError, type Transport } from './http.ts';
import { keepSecret } from './secrets.ts';
import { type Env, withDeadline } from './system.ts';
import { SECOND_MS } from './time.ts';
import { VERSION } from './version.ts';

const DEFAULT_TIMEOUT_MS = 30 * SECOND_MS;
const LARGEST_REPLY = 64 * 1024 * 1024;

const zlib = (): typeof import('node:zlib') => process.getBuiltinModule('node:zlib');

export interface HttpReply {
  status: number;
  header(name: string): string | undefined;
  /** Decompressed and decoded, as it arrives. */
  text: AsyncIterable<string>;
}

/** All HTTP that the program sends, on kept-alive connections. Redirects are never followed. */
export class Network {
  readonly #env: Env;
  readonly #timeoutMs: number;
  readonly #transports = new Map<string, Promise<Transport>>();

  constructor(env: Env, timeoutMs = DEFAULT_TIMEOUT_MS) {
    this.#env = env;
    this.#timeoutMs = timeoutMs;
  }

  /** POSTs, and hands the reply to `read`. The time limit covers both. */
  async post<T>(request: HttpRequest, read: (reply: HttpReply) => Promise<T>): Promise<T> {
    const { url } = request;
    const transport = await this.#transportFor(url);
    // Google compresses only for a user agent that mentions gzip.
    const headers = { ...request.headers, 'accept-encoding': 'gzip', 'user-agent': `chatmcp/${VERSION} (gzip)` };
    const late = (): Error =>
      new NetworkError('timeout', `${url.host} did not answer within ${this.#timeoutMs / 1000} s.`);
    return withDeadline(request.signal, this.#timeoutMs, late, async (signal) => {
      const response = await transport.post({ ...request, headers, signal }).catch((error: unknown) => {
        throw brokenExchange(error, url);
      });
      const header = (name: string): string | undefined => response.headers[name]?.toString();
      return read({ status: response.status, header, text: decode(response.body, header('content-encoding'), url) });
    });
  }

  /** The proxy that the environment names, which NO_PROXY may still bypass. Plain HTTP would show it the token. */
  proxyFor(url: URL): URL | undefined {
    const setting = (this.#env.https_proxy || this.#env.HTTPS_PROXY)?.trim();
    if (!setting || url.protocol !== 'https:') return undefined;
    const address = setting.includes('://') ? setting : `http://${setting}`;
    if (!URL.canParse(address)) {
      throw usageError('HTTPS_PROXY is not an address.', 'Set it to one such as http://proxy.example.com:3128.');
    }
    const proxy = new URL(address);
    keepSecret(proxy.password);
    return proxy;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#transports.values()].map(async (transport) => (await transport).close()));
  }

  #transportFor(url: URL): Promise<Transport> {
    const transport = this.#transports.get(url.origin) ?? this.#newTransport(url, this.proxyFor(url));
    this.#transports.set(url.origin, transport);
    return transport;
  }

  async #newTransport(url: URL, proxy: URL | undefined): Promise<Transport> {
    if (url.protocol === 'https:' && !proxy) return new (await import('./http2.ts')).Http2Transport(url);
    const { directTransport, proxyTransport } = await import('./http1.ts');
    return proxy ? proxyTransport(proxy.href, this.#env.no_proxy || this.#env.NO_PROXY || '') : directTransport();
  }
}

export async function wholeText(reply: HttpReply): Promise<string> {
  let text = '';
  for await (const part of reply.text) text += part;
  return text;
}

async function* decode(bytes: Readable, encoding: string | undefined, url: URL): AsyncGenerator<string> {
  const plain = /gzip/i.test(encoding ?? '') ? pipeline(bytes, zlib().createGunzip(), () => {}) : bytes;
  const decoder = new TextDecoder();
  let size = 0;
  try {
    for await (const chunk of plain) {
      size += chunk.length;
      if (size > LARGEST_REPLY) {
        throw new AppError('failure', `The reply from ${url.host} is over 64 MiB.`, 'Ask for less with --page-size.');
      }
      yield decoder.decode(chunk, { stream: true });
    }
  } catch (error) {
    throw brokenExchange(error, url);
  }
}
