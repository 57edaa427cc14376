import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { makeCertificate } from '../support/certificate.js';
import { User } from '../support/cli.js';
import { history, space } from '../support/data.js';
import { signIn, startOAuthServer } from '../support/oauth-server.js';
import { TOKEN } from '../support/server.js';
import { chatmcp, medians, printTable, ratio, time, withServer } from './measure.js';

const CLIENTS = join(tmpdir(), 'chatmcp-bench-clients');
const ARGUMENTS = { searchParameters: { keywords: ['deploy'] }, pageSize: 25 };

function installGenericClients() {
  if (existsSync(join(CLIENTS, 'node_modules', 'mcporter'))) return;
  mkdirSync(CLIENTS, { recursive: true });
  execSync(
    'npm install --prefix . --ignore-scripts --loglevel=error mcporter@0.12 @modelcontextprotocol/inspector-cli@1',
    { cwd: CLIENTS, stdio: ['ignore', 2, 2] },
  );
}

function casesFor(server, user, certificate) {
  const authorization = `Bearer ${TOKEN}`;
  const inspector = join(CLIENTS, 'node_modules/@modelcontextprotocol/inspector-cli/build');
  writeFileSync(user.path('empty.js'), '');
  writeFileSync(
    user.path('mcporter.json'),
    JSON.stringify({ imports: [], mcpServers: { chat: { baseUrl: server.url, headers: { authorization } } } }),
  );
  const body = JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'search_messages', arguments: ARGUMENTS },
  });
  const headers = [
    `authorization: ${authorization}`,
    'content-type: application/json',
    'accept: application/json, text/event-stream',
  ];

  const finding = (command, options) => async () => {
    const result = await time(user, command, options);
    assert.match(result.output(), /deploy/);
    return result;
  };
  const search = (...flags) => chatmcp('messages', 'deploy', ...flags);
  return {
    'an empty Node script': () => time(user, [process.execPath, 'empty.js']),
    curl: finding([
      'curl',
      '-sSf',
      ...(certificate ? ['--cacert', certificate] : []),
      ...headers.flatMap((one) => ['-H', one]),
      '-d',
      body,
      server.url,
    ]),
    mcporter: finding([
      process.execPath,
      join(CLIENTS, 'node_modules/.bin/mcporter'),
      '--config',
      'mcporter.json',
      'call',
      'chat.search_messages',
      '--no-oauth',
      '--output',
      'json',
      '--args',
      JSON.stringify(ARGUMENTS),
    ]),
    // Started past its launcher, which would add a second Node start to its time.
    "MCP Inspector's CLI": finding(
      [
        process.execPath,
        'index.js',
        server.url,
        '--transport',
        'http',
        '--header',
        `authorization: ${authorization}`,
        '--method',
        'tools/call',
        '--tool-name',
        'search_messages',
        '--tool-arg',
        `searchParameters=${JSON.stringify(ARGUMENTS.searchParameters)}`,
      ],
      { cwd: inspector },
    ),
    ...Object.fromEntries(
      ['json', 'table', 'markdown', 'csv'].map((format) => [`chatmcp, ${format}`, finding(search('--format', format))]),
    ),
    'chatmcp, json, stored login': finding(search(), { env: { CHATMCP_TOKEN: '' } }),
    'chatmcp, json, cold name cache': () => {
      rmSync(user.path('cold'), { recursive: true, force: true });
      return finding(search(), { env: { XDG_CACHE_HOME: user.path('cold') } })();
    },
  };
}

export async function oneSearch() {
  installGenericClients();
  const [scratch, oauth] = [new User(), await startOAuthServer()];
  const { path, tls } = makeCertificate(scratch.home);
  const world = {
    conversations: [space('A', 'Ops'), space('B', 'Dev')],
    messages: history(101, 3000, ['A', 'B']),
    accepts: () => true,
  };
  const results = [];
  for (const secure of [false, true]) {
    await withServer({ ...world, ...(secure && { tls }) }, async (server, user) => {
      if (secure) user.env.NODE_EXTRA_CA_CERTS = path;
      await signIn(user, oauth);
      results.push(await medians(casesFor(server, user, secure && path)));
    });
  }
  oauth.close();
  scratch.remove();

  const cells = (times, name) => [
    times[name].toFixed(0),
    name.startsWith('chatmcp') ? ratio(Math.min(times.mcporter, times["MCP Inspector's CLI"]), times[name]) : '',
  ];
  printTable(
    'One search',
    ['Program', 'HTTP, ms', 'Times as fast', 'TLS, ms', 'Times as fast'],
    Object.keys(results[0]).map((name) => [name, ...results.flatMap((times) => cells(times, name))]),
  );
}
