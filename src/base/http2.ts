import { once } from 'node:events';
import { type ClientHttp2Session, connect, constants } from 'node:http2';
import { isIP } from 'node:net';
import { Readable } from 'node:stream';
import { connect as connectTls, type TLSSocket } from 'node:tls';
import { type HttpRequest, type HttpResponse, NetworkError, type Transport } from './http.ts';
import { SECOND_MS } from './time.ts';

// Node's own client. undici's destroys a connection at GOAWAY, with the answers still to come on it, and gives each
// POST a connection of its own.

/** Routers forget a quiet connection without a word, and a send that is lost on one has an unknown outcome. */
const LONGEST_IDLE_MS = 15 * SECOND_MS;
/** Lets a page arrive in one round trip. The protocol's default is 64 KiB. */
const WINDOW_BYTES = 8 * 1024 * 1024;

/** One connection, which takes requests until it is retired, and closes when the last of them ends. */
class Connection {
  /** Resolves to false if the server speaks only HTTP/1.1. */
  readonly ready: Promise<boolean>;
  readonly #socket: TLSSocket;
  #session: ClientHttp2Session | undefined;
  #isRetired = false;
  #requests = 0;
  #idleSinceMs = Date.now();
  /** After a GOAWAY: the last request that the server may have begun on. */
  #lastAccepted = Number.POSITIVE_INFINITY;

  constructor(origin: URL) {
    const host = origin.hostname.replace(/^\[|\]$/g, '');
    const servername = isIP(host) ? undefined : host;
    this.#socket = connectTls({
      host,
      port: Number(origin.port || 443),
      servername,
      ALPNProtocols: ['h2', 'http/1.1'],
    });
    this.#socket.on('error', () => this.#retire()).on('close', () => this.#retire());
    this.ready = once(this.#socket, 'secureConnect').then(() => this.#begin(origin));
  }

  get isUsable(): boolean {
    // By the wall clock, which unlike a timer runs on while the machine sleeps.
    if (this.#requests === 0 && Date.now() - this.#idleSinceMs > LONGEST_IDLE_MS) this.#retire();
    return !this.#isRetired;
  }

  /** Keeps the connection open for a request, until its signal aborts. */
  hold(signal: AbortSignal): void {
    this.#requests++;
    signal.addEventListener(
      'abort',
      () => {
        this.#requests--;
        this.#idleSinceMs = Date.now();
        // A connection that has gone silent looks like a slow server, and only a new one tells them apart.
        if (this.#isRetired || (signal.reason instanceof NetworkError && signal.reason.reason === 'timeout'))
          this.#retire();
      },
      { once: true },
    );
  }

  post({ url, headers, body, signal, onSend }: HttpRequest): Promise<HttpResponse> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const target = {
        ':method': 'POST',
        ':path': url.pathname + url.search,
        'content-length': Buffer.byteLength(body),
      };
      const stream = (this.#session as ClientHttp2Session).request({ ...target, ...headers });
      // The stream itself ends quietly when the connection is lost, as if the response were whole.
      const bytes = new Readable({ read() {} }).on('error', reject);
      let hasResponse = false;
      let failure: Error | undefined;

      stream.on('response', (received) => {
        hasResponse = true;
        resolve({ status: received[':status'] ?? 0, headers: received, body: bytes });
      });
      stream.on('data', (chunk) => bytes.push(chunk));
      stream.on('error', (error) => {
        failure = error;
      });
      stream.on('close', () => {
        if (hasResponse && !failure && !stream.rstCode) return bytes.push(null);
        const wasRefused = stream.rstCode === constants.NGHTTP2_REFUSED_STREAM || (stream.id ?? 0) > this.#lastAccepted;
        bytes.destroy(
          wasRefused && !hasResponse
            ? new NetworkError('refused', `${url.host} refused the request.`)
            : (failure ?? new Error('it was closed before the reply was complete')),
        );
      });
      signal.addEventListener('abort', () => stream.close(constants.NGHTTP2_CANCEL), { once: true });
      onSend?.();
      stream.end(body);
    });
  }

  destroy(): void {
    this.#session?.destroy();
    this.#socket.destroy();
  }

  #begin(origin: URL): boolean {
    if (this.#socket.alpnProtocol !== 'h2') {
      this.destroy();
      return false;
    }
    const settings = { enablePush: false, initialWindowSize: WINDOW_BYTES };
    const session = connect(origin, { createConnection: () => this.#socket, settings });
    session.on('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    session.on('error', () => this.#retire()).on('close', () => this.#retire());
    session.on('goaway', (_code, lastAccepted) => {
      this.#lastAccepted = lastAccepted;
      this.#retire();
    });
    this.#session = session;
    return true;
  }

  #retire(): void {
    this.#isRetired = true;
    if (this.#requests === 0) this.destroy();
  }
}

/** All requests to an HTTPS origin on one connection. Every request's signal has to abort once it is over. */
export class Http2Transport implements Transport {
  readonly #origin: URL;
  #connection: Connection | undefined;
  #fallback: Promise<Transport> | undefined;

  constructor(origin: URL) {
    this.#origin = origin;
  }

  async post(request: HttpRequest): Promise<HttpResponse> {
    if (!this.#fallback) {
      request.signal.throwIfAborted();
      const connection = this.#connection?.isUsable ? this.#connection : new Connection(this.#origin);
      this.#connection = connection;
      connection.hold(request.signal);
      if (await connection.ready) return connection.post(request);
    }
    this.#fallback ??= import('./http1.ts').then(({ directTransport }) => directTransport());
    return (await this.#fallback).post(request);
  }

  async close(): Promise<void> {
    this.#connection?.destroy();
    await (await this.#fallback)?.close();
  }
}
