// The client that the conformance suite drives. It only runs chatmcp commands, as a user would.
import assert from 'node:assert/strict';
import { User } from '../support/cli.js';

const user = new User(process.argv.at(-1));
const tools = async () => (await user.ok(['tools', '--all'])).json.tools;
const call = (name, args = {}) => user.ok(['call', name, JSON.stringify(args)]);

/** Answers the question on a terminal, after `meanwhile`. */
async function callAndConfirm(name, meanwhile) {
  const session = user.terminal(`chatmcp call ${name} '{}'`);
  await session.waitFor(/Choose 1-2: /);
  await meanwhile?.();
  session.child.stdin.write('1\n');
  assert.equal((await session.done).code, 0);
}

const SCENARIOS = {
  tools_call: () => call('add_numbers', { a: 2, b: 3 }),
  'request-metadata': tools,
  async 'sep-2322-client-request-state'() {
    await callAndConfirm('test_mrtr_echo_state', () => call('test_mrtr_unrelated'));
    await callAndConfirm('test_mrtr_no_state');
    await call('test_mrtr_no_result_type');
  },
  async 'http-standard-headers'() {
    for (const { name } of await tools()) await call(name);
  },
  async 'http-custom-headers'() {
    for (const { name, arguments: args } of JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT).toolCalls)
      await call(name, args);
  },
  async 'http-invalid-tool-headers'() {
    for (const { name } of await tools()) await call(name, { region: 'west' });
    assert.equal((await user.run(['call', 'invalid_empty_header', '{"value":"x"}'])).code, 1);
  },
  'json-schema-ref-no-deref': tools,
  async 'json-schema-2020-12-preservation'() {
    const { inputSchema } = (await tools()).find(({ name }) => name === 'json_schema_2020_12_tool');
    await call('json_schema_echo', { schema: inputSchema });
  },
};

await SCENARIOS[process.env.MCP_CONFORMANCE_SCENARIO]().finally(() => user.remove());
