import type { Command } from 'commander';
import { isObject, type JsonObject, parseJson, textOf } from '../base/json.ts';
import { usageProblem } from '../base/problem.ts';
import { effectOf } from '../base/tools.ts';
import { checkSize } from '../chat/send.ts';
import { connect } from './shared/connect.ts';
import { withExamples } from './shared/help.ts';
import { readInput } from './shared/input.ts';
import type { Run } from './shared/run.ts';
import { showResult } from './shared/show.ts';
import { beforeWriting } from './shared/writes.ts';

async function argumentsOf(run: Run, json: string | undefined): Promise<JsonObject> {
  const isPiped = json === '-' || (json === undefined && !run.system.stdin.isTTY);
  const args = parseJson((isPiped ? await readInput(run) : json)?.trim() || '{}');
  if (isObject(args)) return args;
  const fault = args === undefined ? 'not valid JSON' : 'not a JSON object';
  throw usageProblem(`The arguments are ${fault}.`, `Give strict JSON, quoted for the shell: '{"pageSize": 5}'`);
}

async function callTool(run: Run, name: string, json: string | undefined): Promise<void> {
  if (!/^[\w./-]{1,128}$/.test(name))
    throw usageProblem(`"${name}" is not a tool's name.`, '`chatmcp tools` lists them.');
  const call = { name, arguments: await argumentsOf(run, json) };
  if (name === 'send_message') checkSize(textOf(call.arguments.messageText) ?? '');
  const chat = await connect(run);
  if (effectOf(name) !== 'read') beforeWriting(run, [call]);
  const { data, shortfall } = await chat.tools.call(call);
  await showResult(run, { value: data, text: JSON.stringify(data, null, 2) });
  if (shortfall) throw shortfall;
}

export function addCall(program: Command, run: Run): void {
  const command = program
    .command('call')
    .description('call any tool, and print its result as it came')
    .argument('<tool>', "a tool's name; one that chatmcp does not know counts as a write")
    .argument('[json]', 'its arguments; read from standard input if left out')
    .action((name: string, json: string | undefined) => callTool(run, name, json));
  withExamples(
    command,
    `chatmcp call search_conversations '{"spaceNameQuery": "release"}'`,
    `echo '{"searchParameters": {"hasLink": true}}' | chatmcp call search_messages`,
  );
}
