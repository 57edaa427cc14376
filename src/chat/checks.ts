import { type Check, failedCheck } from '../base/check.ts';
import { isObject, type JsonObject, objectOf, textOf } from '../base/json.ts';
import { Exit, hasExitCode } from '../base/problem.ts';
import { isConversation } from '../base/record-shapes.ts';
import type { ToolDescription } from '../base/records.ts';
import { count } from '../base/text.ts';
import { MINUTE_MS } from '../base/time.ts';
import { KNOWN_TOOLS } from '../base/tools.ts';
import { Failure } from '../mcp/failure.ts';
import { type Caller, pageOf } from './caller.ts';
import { toolListing } from './catalogue.ts';
import { EVERYTHING } from './paging/listing.ts';
import { collect, paginate } from './paging/paginate.ts';
import type { Service } from './service.ts';

const ESSENTIAL_TOOLS = ['search_conversations', 'search_messages', 'list_messages'];
/** chatmcp filters here when the service lacks this one. */
const OPTIONAL_FIELD = 'search_messages.searchParameters.hasAttachment';
const LARGEST_SKEW_MS = 2 * MINUTE_MS;

const skipped = (name: string, detail: string): Check => ({ name, status: 'skipped', detail });

function clock(serverDate: string | undefined, nowMs: number): Check {
  const skewMs = nowMs - Date.parse(serverDate ?? '');
  if (Number.isNaN(skewMs)) return skipped('clock', "The endpoint's time is not known.");
  if (Math.abs(skewMs) < LARGEST_SKEW_MS)
    return { name: 'clock', status: 'ok', detail: "It agrees with the endpoint's." };
  return {
    name: 'clock',
    status: 'failed',
    detail: `This machine's clock is ${count(Math.round(Math.abs(skewMs) / MINUTE_MS), 'minute')} ${skewMs > 0 ? 'ahead' : 'behind'}.`,
    fix: 'Set the time automatically: tokens, --since and `watch` all depend on it.',
    exitCode: Exit.setup,
  };
}

function toolsPresent(tools: ToolDescription[]): Check {
  const missing = [...KNOWN_TOOLS.keys()].filter((name) => !tools.some((tool) => tool.name === name));
  if (missing.length === 0) return { name: 'tools', status: 'ok', detail: `All ${KNOWN_TOOLS.size} are there.` };
  const isFailure = missing.some((name) => ESSENTIAL_TOOLS.includes(name));
  return {
    name: 'tools',
    status: isFailure ? 'failed' : 'note',
    detail: `${KNOWN_TOOLS.size - missing.length} of ${KNOWN_TOOLS.size} are there. Missing: ${missing.join(', ')}.`,
    fix: 'Google brings tools to projects at different times. The commands that need these wait for them.',
    exitCode: isFailure ? Exit.setup : undefined,
  };
}

/** A schema that lists no properties says nothing against any field. */
function accepts(root: JsonObject, path: string): boolean {
  let schema = root;
  for (const field of path.split('.')) {
    const steps = textOf(schema.$ref)?.split('/').slice(1);
    const { properties } = steps?.reduce((part, step) => objectOf(part[step]), root) ?? schema;
    if (!isObject(properties)) return true;
    if (!(field in properties)) return false;
    schema = objectOf(properties[field]);
  }
  return true;
}

function schemas(tools: ToolDescription[]): Check {
  const lost = tools.flatMap(({ name, inputSchema }) =>
    (KNOWN_TOOLS.get(name)?.sends ?? [])
      .filter((path) => !accepts(objectOf(inputSchema), path))
      .map((path) => `${name}.${path}`),
  );
  if (lost.length === 0) return { name: 'schemas', status: 'ok', detail: 'They hold every field that chatmcp sends.' };
  const detail = `The service does not take: ${lost.join(', ')}.`;
  if (lost.every((field) => field === OPTIONAL_FIELD))
    return { name: 'schemas', status: 'note', detail: `${detail} It is filtered here instead.` };
  return {
    name: 'schemas',
    status: 'failed',
    detail,
    fix: 'Update chatmcp, and avoid the flags that send these until then.',
    exitCode: Exit.failure,
  };
}

async function realCall(caller: Caller): Promise<Check> {
  const name = 'authenticated call';
  try {
    pageOf(
      await caller.tools.call({ name: 'search_conversations', arguments: { pageSize: 1 } }),
      'conversations',
      isConversation,
    );
    return { name, status: 'ok', detail: 'search_conversations answered.' };
  } catch (error) {
    return failedCheck(name, error);
  }
}

/** The checks of the service. Listing the tools works with a bad token too, so only the real call proves the sign-in. */
export async function checkService(
  caller: Caller & { tools: Service },
  route: string,
  isSignedIn: boolean,
): Promise<Check[]> {
  let tools: ToolDescription[] | undefined;
  try {
    tools = (await collect(paginate(caller, toolListing(caller), EVERYTHING))).records;
  } catch (error) {
    // A refusal shows that the endpoint was reached; the real call will explain it.
    if (!(hasExitCode(error, Exit.setup) && error.cause instanceof Failure)) return [failedCheck('endpoint', error)];
  }
  const call = isSignedIn ? await realCall(caller) : skipped('authenticated call', 'There is no token to try.');
  return [
    { name: 'endpoint', status: 'ok', detail: `Reached ${route}.` },
    clock(caller.tools.serverDate, caller.clock.now()),
    call,
    ...(tools ? [toolsPresent(tools), schemas(tools)] : [skipped('tools', 'The service refused to list them.')]),
  ];
}
