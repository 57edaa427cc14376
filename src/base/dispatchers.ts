import type { buildConnector as Connect, Dispatcher } from 'undici';
import buildConnector from 'undici/lib/core/connect.js';
import Agent from 'undici/lib/dispatcher/agent.js';
import Pool from 'undici/lib/dispatcher/pool.js';

/** The caller's own deadline covers the whole exchange. */
const OPTIONS = { allowH2: true, headersTimeout: 0, bodyTimeout: 0 };

let hasParser = false;

/**
 * undici parses HTTP/1.1 in WebAssembly. V8 would optimise that parser in the background and make the process wait for
 * it at exit, which takes longer than the whole search. The flags go back once the parser has run, because V8 refuses
 * cached code while they differ.
 */
function withUnoptimisedParser(connect: Connect.connector): Connect.connector {
  return (options, callback) =>
    connect(options, (...result) => {
      const [, socket] = result;
      if (socket && !hasParser && !('alpnProtocol' in socket && socket.alpnProtocol === 'h2')) {
        hasParser = true;
        const { setFlagsFromString } = process.getBuiltinModule('node:v8');
        setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
        socket.once('readable', () => setImmediate(setFlagsFromString, '--wasm-dynamic-tiering --wasm-tier-up'));
      }
      callback(...result);
    });
}

export function directDispatcher(): Dispatcher {
  return new Agent({ ...OPTIONS, connect: withUnoptimisedParser(buildConnector(OPTIONS)) });
}

export async function proxyDispatcher(httpsProxy: string, noProxy: string): Promise<Dispatcher> {
  const { default: EnvHttpProxyAgent } = await import('undici/lib/dispatcher/env-http-proxy-agent.js');
  // The tunnel is opened with this method, which undici's entry point would have installed.
  const { default: connect } = await import('undici/lib/api/api-connect.js');
  const clientFactory = (origin: URL): Dispatcher =>
    Object.assign(new Pool(origin, { connect: withUnoptimisedParser(buildConnector({})) }), { connect });
  return new EnvHttpProxyAgent({ ...OPTIONS, httpsProxy, httpProxy: '', noProxy, clientFactory });
}
