import { Readable } from 'node:stream';
import type { buildConnector as Connect, Dispatcher } from 'undici';
import buildConnector from 'undici/lib/core/connect.js';
import Agent from 'undici/lib/dispatcher/agent.js';
import Pool from 'undici/lib/dispatcher/pool.js';
import type { HttpRequest, HttpResponse, Transport } from './http.ts';

// undici is pinned in package.json, because we import its inner files.

/** The caller's own deadline covers the whole exchange. */
const OPTIONS = { allowH2: false, headersTimeout: 0, bodyTimeout: 0 };

let hasParser = false;

/** V8 refuses cached code while its flags differ, so they go back as soon as the current task is done. */
function holdOffOptimising(): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
  process.nextTick(setFlagsFromString, '--wasm-dynamic-tiering --wasm-tier-up');
}

/**
 * undici parses HTTP/1.1 in WebAssembly. V8 would optimise that parser in the background and make the process wait for
 * it at exit, which takes longer than the whole search. It decides when the parser is made, and when it first runs.
 */
function withUnoptimisedParser(connect: Connect.connector): Connect.connector {
  return (options, callback) =>
    connect(options, (...result) => {
      const [, socket] = result;
      if (socket && !hasParser) {
        hasParser = true;
        holdOffOptimising();
        socket.once('readable', holdOffOptimising);
      }
      callback(...result);
    });
}

function post(dispatcher: Dispatcher, { url, headers, body, signal, onSend }: HttpRequest): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    // The error also reaches whoever reads the stream; until someone does, it must not count as uncaught.
    const bytes = new Readable({ read() {} }).on('error', reject);
    let ended = false;
    dispatcher.dispatch(
      { origin: url.origin, path: url.pathname + url.search, method: 'POST', headers, body },
      {
        onRequestStart(controller) {
          if (signal.aborted) return controller.abort(signal.reason);
          signal.addEventListener('abort', () => ended || controller.abort(signal.reason), { once: true });
          onSend?.();
        },
        onResponseStart(_controller, status, received) {
          if (status >= 200) resolve({ status, headers: received, body: bytes });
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
          bytes.destroy(error);
        },
      },
    );
  });
}

function over(dispatcher: Dispatcher): Transport {
  return { post: (request) => post(dispatcher, request), close: () => dispatcher.destroy() };
}

export function directTransport(): Transport {
  return over(new Agent({ ...OPTIONS, connect: withUnoptimisedParser(buildConnector(OPTIONS)) }));
}

export async function proxyTransport(httpsProxy: string, noProxy: string): Promise<Transport> {
  const { default: EnvHttpProxyAgent } = await import('undici/lib/dispatcher/env-http-proxy-agent.js');
  // The tunnel is opened with this method, which undici's entry point would have installed.
  const { default: connect } = await import('undici/lib/api/api-connect.js');
  const clientFactory = (origin: URL): Dispatcher =>
    Object.assign(new Pool(origin, { connect: withUnoptimisedParser(buildConnector({})) }), { connect });
  return over(new EnvHttpProxyAgent({ ...OPTIONS, httpsProxy, httpProxy: '', noProxy, clientFactory }));
}
