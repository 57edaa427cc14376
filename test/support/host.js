// An agent's host: the official MCP client, which starts `chatmcp mcp` as a real process.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { BIN } from './cli.js';

export const CURRENT_REVISION = '2026-07-28';

/** `answer` plays the user at an elicitation. Without it, the host declares that it has none. */
export async function connectHost(t, user, flags = [], { revision = CURRENT_REVISION, answer } = {}) {
  const client = new Client(
    { name: 'made-up-host', version: '1' },
    {
      capabilities: answer ? { elicitation: {} } : {},
      ...(revision === CURRENT_REVISION
        ? { versionNegotiation: { mode: { pin: revision } } }
        : { supportedProtocolVersions: [revision] }),
    },
  );
  if (answer) client.setRequestHandler('elicitation/create', ({ params }) => answer(params));
  const errors = [];
  client.onerror = (error) => errors.push(error);
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [BIN, 'mcp', ...flags],
    env: user.env,
    cwd: user.home,
    stderr: 'ignore',
  });
  t.after(() => client.close());
  await client.connect(transport);

  async function call(name, input, options) {
    const { content, isError = false } = await client.callTool({ name, arguments: input }, options);
    return { text: content.map(({ text }) => text).join(''), isError };
  }
  return { client, call, errors, pid: transport.pid };
}
