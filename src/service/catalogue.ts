import { AppError } from '../base/errors.ts';
import { markedParams } from '../mcp/param-headers.ts';
import { isToolDescription } from '../model/record-shapes.ts';
import type { ToolDescription } from '../model/records.ts';
import { EVERYTHING, type Listing } from '../paging/listing.ts';
import { collect, paginate } from '../paging/paginate.ts';
import type { ToolContext } from './context.ts';
import { pageOf } from './page.ts';

export function toolListing(context: ToolContext): Listing<ToolDescription> {
  function isUsable({ name, inputSchema }: ToolDescription): boolean {
    if (markedParams(inputSchema)) return true;
    context.notify(`The tool ${name} is left out: its schema has an invalid x-mcp-header.`);
    return false;
  }
  return {
    fetch: async ({ token, signal }) =>
      pageOf(await context.tools.catalogue(token, { signal }), 'tools', isToolDescription),
    largestPage: Number.POSITIVE_INFINITY,
    idOf: (tool) => tool.name,
    query: ['tools'],
    keep: (tools) => tools.filter(isUsable),
  };
}

export async function allTools(context: ToolContext): Promise<ToolDescription[]> {
  return (await collect(paginate(context, toolListing(context), EVERYTHING))).records;
}

export async function findTool(context: ToolContext, name: string): Promise<ToolDescription> {
  const tools = await allTools(context);
  const tool = tools.find((one) => one.name === name);
  if (tool) return tool;
  throw new AppError(
    'notFound',
    `This Cloud project does not have the tool ${name}.`,
    `It has: ${tools.map((one) => one.name).join(', ')}`,
  );
}
