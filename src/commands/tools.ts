import type { Command } from 'commander';
import { textOf } from '../base/json.ts';
import { addListFlags, type ListFlags } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { listOptions, showList } from './shared/lists.ts';
import type { Run } from './shared/run.ts';

async function tools(run: Run, name: string | undefined, flags: ListFlags): Promise<void> {
  const client = await run.openClient();
  const view = { key: 'tools' } as const;
  if (name === undefined) return showList(run, client, view, client.tools(listOptions(run, flags)), flags);

  const tool = await client.tool(name);
  if (run.output.format() !== 'table' || flags.count) return showList(run, client, view, [{ records: [tool] }], flags);
  const schemas = Object.entries({ Input: tool.inputSchema, Output: tool.outputSchema }).flatMap(([title, schema]) =>
    schema ? `${title}:\n${JSON.stringify(schema, null, 2)}` : [],
  );
  await run.output.result({
    value: tool,
    text: [tool.name, textOf(tool.description) ?? [], schemas].flat().join('\n\n'),
  });
}

export function addTools(program: Command, run: Run): void {
  const command = program
    .command('tools')
    .summary("list the MCP server's tools")
    .description("List the MCP server's tools, or show one tool's description and schemas.")
    .argument('[tool]', 'the tool to show')
    .action((name: string | undefined, flags: ListFlags) => tools(run, name, flags));
  withExamples(addListFlags(command, []), 'chatmcp tools', 'chatmcp tools search_messages');
}
