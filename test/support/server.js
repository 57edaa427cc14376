// The world behind the official MCP server library, on loopback, with faults to inject.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { constants, createSecureServer } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { createMcpHandler, inputRequired, Server } from '@modelcontextprotocol/server';
import { sized } from './length.js';
import { FIELDS, SEARCH_FIELDS } from './world/schema.js';
import { World } from './world/world.js';

export const TOKEN = 'ya29.made-up-token';

/** The library is slow, so a quick run puts only a server's first calls through it. */
const CHECKED_CALLS = sized(5, Number.POSITIVE_INFINITY);

const propertiesOf = (fields) => Object.fromEntries(fields.map((field) => [field, {}]));

function describe(name) {
  const properties = propertiesOf(FIELDS[name]);
  const schema = { type: 'object', properties };
  if (properties.searchParameters) {
    properties.searchParameters = { $ref: '#/$defs/SearchParameters' };
    schema.$defs = { SearchParameters: { type: 'object', properties: propertiesOf(SEARCH_FIELDS) } };
  }
  return {
    name,
    description: `Does ${name}. More detail.`,
    inputSchema: schema,
    annotations: { readOnlyHint: /^(search|list|get)/.test(name) },
  };
}

const APPROVAL = {
  message: 'Allow **chatmcp** to do this?',
  requestedSchema: {
    type: 'object',
    properties: {
      approval_choice: {
        type: 'string',
        title: 'Your choice',
        enum: ['ALLOW_ONCE', 'ALLOW_TOOL_ALWAYS', 'DENY_ONCE'],
        enumNames: ['Allow once', 'Always allow', 'Do not allow'],
      },
    },
  },
};

const errorResult = (words, extra) => ({ isError: true, content: [{ type: 'text', text: words }], ...extra });

/** Ready-made faults. A fault gets the request and `real()`, which runs the call, and returns the reply to give. */
export const reply = {
  result:
    (result, status = 200, headers = {}) =>
    ({ id }) => ({ status, headers, body: JSON.stringify({ jsonrpc: '2.0', id, result }) }),
  data: (structuredContent) => reply.result({ content: [], structuredContent }),
  error: (words, status, headers, extra) => reply.result(errorResult(words, extra), status, headers),
  rpcError:
    (status, code, message, data) =>
    ({ id }) => ({ status, body: JSON.stringify({ jsonrpc: '2.0', id, error: { code, message, data } }) }),
  raw: (status, body, headers) => () => ({ status, headers, body }),
  drop: () => () => ({ drop: true }),
  /** Over HTTP/2: turns the stream away without running the call. */
  refuse: () => () => ({ refuse: true }),
  /** Over HTTP/2: says that the connection is closing, and then answers. */
  goAway: () => async (request, real) => {
    request.session?.goaway();
    await sleep(5);
    return real();
  },
  stall: () => () => new Promise(() => {}),
  /** Runs the call, and then fails anyway. */
  after: (fault) => async (request, real) => {
    await real();
    return fault(request, real);
  },
  /** The real reply, with its payload changed. */
  edit: (change) => async (request, real) => {
    const { structuredContent } = JSON.parse((await real()).body).result;
    return reply.data(change(structuredContent) ?? structuredContent)(request);
  },
};

/**
 * `bare` leaves the MCP library out, for simulations that make many thousands of requests.
 * Other options beyond the world's: `stream`, `gzip`, `tls`, `onlyHttp1`, `latencyMs`, `tools`, `needsApproval`, `accepts`.
 */
export async function startServer({
  stream,
  gzip,
  tls,
  onlyHttp1,
  bare,
  latencyMs,
  tools = Object.keys(FIELDS),
  needsApproval = [],
  accepts,
  ...contents
} = {}) {
  const faults = [];
  const sockets = new Set();
  let plainCalls = 0;
  const server = {
    world: new World(contents),
    tools: tools.map(describe),
    requests: [],
    connections: 0,
    mostAtOnce: 0,
    /** The longest chain of requests of which each was made only after the one before had been answered. */
    roundTrips: 0,
    latencyMs,
    accepts: accepts ?? ((token) => token === TOKEN),
    calls: (name) => server.requests.filter((request) => request.name === name).map((request) => request.args),
    /** `tool` is a name or a test of the request. */
    fail(tool, fault, times = Number.POSITIVE_INFINITY) {
      faults.push({ matches: typeof tool === 'string' ? (request) => request.name === tool : tool, fault, times });
    },
    reset() {
      faults.length = 0;
      server.requests.length = 0;
      server.roundTrips = 0;
    },
    close() {
      for (const socket of sockets) socket.destroy();
      listener.close();
    },
  };

  async function callTool({ params: { name, arguments: args = {} } }, context) {
    if (!tools.includes(name)) return errorResult(`Unknown tool: ${name}`);
    if (needsApproval.includes(name)) {
      const choice = context.mcpReq.inputResponses?.approval_choice?.content?.approval_choice;
      if (!choice)
        return inputRequired({
          inputRequests: { approval_choice: inputRequired.elicit(APPROVAL) },
          requestState: 'opaque-state',
        });
      if (choice === 'DENY_ONCE') return errorResult('Die Aktion wurde abgelehnt.');
    }
    return server.world.call(name, args).then(
      (structuredContent) => ({ content: [], structuredContent }),
      (error) => errorResult(error.message),
    );
  }

  const handler = createMcpHandler(
    () => {
      const mcp = new Server({ name: 'made-up-chat', version: '1' }, { capabilities: { tools: {} } });
      mcp.setRequestHandler('tools/list', () => ({ tools: server.tools }));
      mcp.setRequestHandler('tools/call', callTool);
      return mcp;
    },
    { responseMode: stream ? 'sse' : 'auto' },
  );

  function isBare(method) {
    const isPlainCall = method === 'tools/call' && !stream && needsApproval.length === 0;
    return bare || (isPlainCall && ++plainCalls > CHECKED_CALLS);
  }

  async function answer(incoming, body) {
    const { id, method, params = {} } = JSON.parse(body || '{}');
    const request = {
      id,
      name: params.name ?? method,
      args: params.arguments,
      params,
      headers: incoming.headers,
      version: incoming.httpVersion,
      session: incoming.stream?.session,
      socket: incoming.socket,
    };
    server.requests.push(request);
    const real = async () => {
      if (method === 'tools/call' && !server.accepts(incoming.headers.authorization?.slice('Bearer '.length))) {
        return reply.error('Request had invalid authentication credentials.', 401, {
          'www-authenticate': 'Bearer error="invalid_token"',
        })(request);
      }
      if (isBare(method)) return reply.result(await callTool({ params }))(request);
      const headers = Object.entries(incoming.headers).filter(([name]) => !name.startsWith(':'));
      const response = await handler.fetch(
        new Request(server.url, { method: incoming.method, headers, body: body || undefined }),
      );
      return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
    };
    const active = faults.find(({ matches, times }) => times > 0 && matches(request));
    if (active) active.times--;
    return (await active?.fault(request, real)) ?? real();
  }

  let atOnce = 0;
  async function onRequest(incoming, outgoing) {
    server.mostAtOnce = Math.max(server.mostAtOnce, ++atOnce);
    const round = server.roundTrips + 1;
    // Under HTTP/2, destroying `socket` would end only this stream.
    const { remotePort } = incoming.socket;
    const hangUp = () => [...sockets].find((socket) => socket.remotePort === remotePort)?.destroy();
    const delay = server.latencyMs && sleep(server.latencyMs);
    const { status, headers, body, drop, refuse, cutAt, keepOpen } = await answer(
      incoming,
      await text(incoming).catch(() => ''),
    );
    await delay;
    atOnce--;
    server.roundTrips = Math.max(server.roundTrips, round);
    if (refuse) return incoming.stream.on('error', () => {}).close(constants.NGHTTP2_REFUSED_STREAM);
    if (drop) return hangUp();
    const { connection, 'content-length': length, ...kept } = headers ?? {};
    const bytes = gzip ? gzipSync(body) : Buffer.from(body);
    outgoing.writeHead(status, {
      'content-type': 'application/json',
      date: new Date(server.world.now()).toUTCString(),
      ...kept,
      ...(gzip && { 'content-encoding': 'gzip' }),
    });
    if (cutAt) outgoing.write(bytes.subarray(0, bytes.length * cutAt), hangUp);
    else outgoing[keepOpen ? 'write' : 'end'](bytes);
  }

  const secure = onlyHttp1 ? createHttpsServer : createSecureServer;
  const listener = tls ? secure({ ...tls, allowHTTP1: true }, onRequest) : createServer(onRequest);
  listener.on('connection', (socket) => {
    server.connections++;
    sockets.add(socket.on('close', () => sockets.delete(socket)));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  server.url = `${tls ? 'https' : 'http'}://127.0.0.1:${listener.address().port}/mcp/v1`;
  return server;
}
