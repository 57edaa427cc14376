import type { Command } from 'commander';
import { textOf } from '../base/json.ts';
import { Exit, Problem } from '../base/problem.ts';
import { toolListing } from '../chat/catalogue.ts';
import { EVERYTHING } from '../chat/paging/listing.ts';
import { collect, paginate } from '../chat/paging/paginate.ts';
import { connect } from './shared/connect.ts';
import { addListFlags, type ListFlags, listOptions } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { showList, showResult } from './shared/show.ts';

async function tools(run: Run, name: string | undefined, flags: ListFlags): Promise<void> {
  const chat = await connect(run);
  const listing = toolListing(chat);
  if (name === undefined)
    return showList(run, chat, { key: 'tools' }, paginate(chat, listing, listOptions(flags)), flags);

  const { records } = await collect(paginate(chat, listing, EVERYTHING));
  const tool = records.find((one) => one.name === name);
  if (!tool) {
    throw new Problem(
      Exit.notFound,
      `This Cloud project does not have the tool ${name}.`,
      `It has: ${records.map((one) => one.name).join(', ')}`,
    );
  }
  if (run.format() !== 'table') return showList(run, chat, { key: 'tools' }, [{ records: [tool] }], flags);
  const schemas = Object.entries({ Input: tool.inputSchema, Output: tool.outputSchema }).flatMap(([title, schema]) =>
    schema ? `${title}:\n${JSON.stringify(schema, null, 2)}` : [],
  );
  await showResult(run, {
    value: tool,
    text: [tool.name, textOf(tool.description) ?? [], schemas].flat().join('\n\n'),
  });
}

export function addTools(program: Command, run: Run): void {
  const command = program
    .command('tools')
    .description("list the service's tools, or show one with its schemas")
    .argument('[tool]', "a tool's name")
    .action((name: string | undefined, flags: ListFlags) => tools(run, name, flags));
  withExamples(addListFlags(command), 'chatmcp tools', 'chatmcp tools search_messages');
}
