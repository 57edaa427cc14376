import type { Command } from 'commander';
import { usageError } from '../base/errors.ts';
import { isObject, type JsonObject, listOf, objectOf, parseJson, textOf } from '../base/json.ts';
import { shellWord } from '../base/text.ts';
import { withExamples } from './shared/help.ts';
import { readInput } from './shared/input.ts';
import type { Run } from './shared/run.ts';
import { refuseStraySafetyFlags } from './shared/safety-flags.ts';

/** Writing JSON out again takes a frame of the stack for each level. */
const DEEPEST = 100;

function depthOf(value: unknown): number {
  const isNested = (one: unknown): one is object => typeof one === 'object' && one !== null;
  let depth = 0;
  for (let level = [value].filter(isNested); level.length > 0 && depth <= DEEPEST; depth++)
    level = level.flatMap((one) => Object.values(one)).filter(isNested);
  return depth;
}

async function argumentsOf(run: Run, json: string | undefined): Promise<JsonObject> {
  const isPiped = json === '-' || (json === undefined && !run.system.stdin.isTTY);
  const text = (isPiped ? await readInput(run) : json) ?? '';
  const args = parseJson(text.trim() || '{}');
  if (depthOf(args) > DEEPEST)
    throw usageError('The arguments are nested too deeply.', `${DEEPEST} levels are allowed.`);
  if (isObject(args)) return args;
  const fault =
    args === undefined
      ? `not valid JSON: ${(await import('../base/json-input.ts')).jsonFault(text)}`
      : 'not a JSON object';
  throw usageError(
    `The arguments are ${fault}.`,
    `Give strict JSON, quoted for the shell: ${shellWord('{"pageSize": 5}')}`,
  );
}

async function callTool(run: Run, name: string, json: string | undefined): Promise<void> {
  if (!/^[\w./-]{1,128}$/.test(name))
    throw usageError(`"${name}" is not a tool's name.`, '`chatmcp tools` lists them.');
  const call = { name, arguments: await argumentsOf(run, json) };
  const client = await run.openClient();
  const { data, whyIncomplete } = await client.call(call);
  const parts = listOf(data.content).map((part) => textOf(objectOf(part).text));
  const text = parts.every(Boolean) && parts.join('\n');
  await run.output.result({ value: data, text: text || JSON.stringify(data, null, 2), whyIncomplete });
}

export function addCall(program: Command, run: Run): void {
  const command = program
    .command('call')
    .summary('call an MCP tool directly')
    .description(
      'Call an MCP tool directly, and print its result unchanged, with no further pages. A result that is only text is printed as {"content": […]}. A tool that chatmcp does not know is treated as a write, so --read-only refuses it, and it is not retried if it may have run.',
    )
    .argument('<tool>', 'the name of the tool, as `chatmcp tools` lists it')
    .argument('[json]', 'the arguments, as a JSON object; if omitted, they are read from a pipe')
    .action((name: string, json: string | undefined) => callTool(run, name, json));
  withExamples(
    refuseStraySafetyFlags(command),
    `chatmcp call search_conversations '{"spaceNameQuery": "release"}'`,
    `echo '{"searchParameters": {"hasLink": true}}' | chatmcp call search_messages`,
  );
}
