import { checkSignIn } from '../../auth/checks.ts';
import { hasKind } from '../../base/errors.ts';
import { isObject, type JsonObject, objectOf, textOf } from '../../base/json.ts';
import { redact } from '../../base/secrets.ts';
import { count } from '../../base/text.ts';
import { MINUTE_MS } from '../../base/time.ts';
import { REVISION } from '../../mcp/dialect.ts';
import { ServerError } from '../../mcp/server-error.ts';
import { type Check, failedCheck } from '../../model/check.ts';
import { isConversation } from '../../model/record-shapes.ts';
import type { ToolDescription } from '../../model/records.ts';
import { KNOWN_TOOLS } from '../../model/tools.ts';
import { allTools } from '../../service/catalogue.ts';
import type { ToolContext } from '../../service/context.ts';
import { pageOf } from '../../service/page.ts';
import type { Service } from '../../service/service.ts';
import { baseContext, ServiceLink } from '../backend.ts';
import type { ClientSettings } from '../settings.ts';

const ESSENTIAL_TOOLS = ['search_conversations', 'search_messages', 'list_messages'];
/** Fields that chatmcp does without, and how. */
const OPTIONAL_FIELDS: Record<string, string> = {
  'search_messages.searchParameters.hasAttachment': 'Attachments are filtered here instead.',
  'list_memberships.includeGroups': '`members` shows no Google Groups.',
};
const LARGEST_SKEW_MS = 2 * MINUTE_MS;

const skipped = (name: string, detail: string): Check => ({ name, status: 'skipped', detail });

function clock(offsetMs: number | undefined): Check {
  if (offsetMs === undefined) return skipped('clock', "The endpoint's time is not known.");
  const skewMs = -offsetMs;
  if (Math.abs(skewMs) < LARGEST_SKEW_MS)
    return { name: 'clock', status: 'ok', detail: "It agrees with the endpoint's." };
  return {
    name: 'clock',
    status: 'failed',
    detail: `This machine's clock is ${count(Math.round(Math.abs(skewMs) / MINUTE_MS), 'minute')} ${skewMs > 0 ? 'ahead' : 'behind'}.`,
    fix: 'Set the time automatically: tokens and --since depend on it.',
    kind: 'setup',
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
    fix: 'Google brings tools to projects at different times. Commands that need a missing one will fail.',
    kind: isFailure ? 'setup' : undefined,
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
  if (lost.every((field) => field in OPTIONAL_FIELDS))
    return {
      name: 'schemas',
      status: 'note',
      detail: [detail, ...lost.map((field) => OPTIONAL_FIELDS[field])].join(' '),
    };
  return {
    name: 'schemas',
    status: 'failed',
    detail,
    fix: 'Update chatmcp, and avoid the flags that send these until then.',
    kind: 'failure',
  };
}

async function realCall(context: ToolContext): Promise<Check> {
  const name = 'authenticated call';
  try {
    pageOf(
      await context.tools.call({ name: 'search_conversations', arguments: { pageSize: 1 } }),
      'conversations',
      isConversation,
    );
    return { name, status: 'ok', detail: 'search_conversations answered.' };
  } catch (error) {
    return failedCheck(name, error);
  }
}

/** The checks of the service. Listing the tools works with a bad token too, so only the real call proves the sign-in. */
async function checkService(
  context: ToolContext & { tools: Service },
  route: string,
  isSignedIn: boolean,
): Promise<Check[]> {
  let tools: ToolDescription[] | undefined;
  try {
    tools = await allTools(context);
  } catch (error) {
    // A refusal shows that the endpoint was reached; the real call will explain it.
    if (!(hasKind(error, 'setup') && error.cause instanceof ServerError)) return [failedCheck('endpoint', error)];
  }
  const call = isSignedIn ? await realCall(context) : skipped('authenticated call', 'There is no token to try.');
  return [
    { name: 'endpoint', status: 'ok', detail: `Reached ${route}.` },
    clock(context.tools.serverClock.offsetMs),
    call,
    ...(tools ? [toolsPresent(tools), schemas(tools)] : [skipped('tools', 'The service refused to list them.')]),
  ];
}

const PLAIN_REQUESTS: Check = {
  name: 'protocol',
  status: 'note',
  detail: `The endpoint refuses MCP revision ${REVISION}, so chatmcp sends plain requests, and tries it again in a day.`,
  fix: 'A plain request cannot carry an approval, so whatever needs one will be refused.',
};

/** Checks the whole set-up. It needs no open client, since a sign-in that does not work is one of its findings. */
export async function checkSetUp(settings: ClientSettings): Promise<Check[]> {
  const base = baseContext(settings, settings.signal ?? new AbortController().signal);
  const link = new ServiceLink(settings, base);
  const { endpoint, auth, memory } = link;
  try {
    const { checks, credentials } = await checkSignIn(auth, settings.account, endpoint);
    const proxy = auth.network.proxyFor(endpoint);
    const route = `${endpoint.origin}${endpoint.protocol === 'https:' ? ' over TLS' : ''}${proxy ? `, with HTTPS_PROXY at ${proxy.host}` : ''}`;
    // What was learnt earlier may no longer hold.
    if (credentials) memory.dialect = 'current';
    const found = await checkService({ ...base, ...link.connect(credentials) }, route, Boolean(credentials));
    return [...checks, ...found, ...(memory.dialect === 'plain' ? [PLAIN_REQUESTS] : [])].map((check) => ({
      ...check,
      detail: redact(check.detail),
      fix: check.fix && redact(check.fix),
    }));
  } finally {
    await link.close();
  }
}
