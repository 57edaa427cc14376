import { join } from 'node:path';
import type { Holdings } from '../../archive/holdings.ts';
import { openCredentials } from '../../auth/credentials.ts';
import type { Credentials } from '../../base/credentials.ts';
import { listOf } from '../../base/json.ts';
import { count } from '../../base/text.ts';
import { SECOND_MS } from '../../base/time.ts';
import type { Identity, Tools } from '../../base/tools.ts';
import { Allowance } from '../../chat/allowance.ts';
import type { Chat } from '../../chat/chat.ts';
import { type NameStore, nameCache, noNameStore } from '../../chat/names/cache.ts';
import { Directory } from '../../chat/names/directory.ts';
import { dryRun } from '../../chat/rehearsal.ts';
import { Service } from '../../chat/service.ts';
import { describeTerminal } from '../../output/terminal.ts';
import type { Run } from './run.ts';

/** Half of a project's free day. */
const DEFAULT_MAX_REQUESTS = 2500;
const DEFAULT_CONCURRENCY = 16;
/** Shorter waits pass without a word. */
const NOTICEABLE_WAIT_MS = 3 * SECOND_MS;

interface Backend {
  tools: Tools;
  names: NameStore;
  identity: Identity;
}

export function allowanceFor({ flags, system }: Run, defaultMaxRequests = DEFAULT_MAX_REQUESTS): Allowance {
  const { maxRequests = defaultMaxRequests, maxRate, concurrency = DEFAULT_CONCURRENCY } = flags;
  const isLocal = flags.demo || flags.archive;
  return new Allowance({ maxRequests, maxRate, concurrency: isLocal ? 1 : concurrency }, system.clock);
}

export function serviceFor(run: Run, credentials: Credentials | undefined, allowance: Allowance): Service {
  const { flags, system, diagnostics } = run;
  let quietUntilMs = 0;
  return new Service({
    ...run.authContext,
    endpoint: run.endpoint,
    quotaProject: flags.quotaProject ?? credentials?.quotaProject,
    credentials,
    allowance,
    trace: (line) => flags.verbose && diagnostics.say(line),
    async approver(question, signal) {
      const { askOnTerminal } = await import('../../output/prompt.ts');
      const terminal = describeTerminal(system.stderr, system.env, flags.color);
      return askOnTerminal(question, terminal, signal).finally(diagnostics.hold());
    },
    onWait(reason, ms) {
      // Requests that run side by side wait together, and one line speaks for them all.
      if (!flags.verbose && (ms < NOTICEABLE_WAIT_MS || system.clock.now() < quietUntilMs)) return;
      quietUntilMs = system.clock.now() + ms;
      diagnostics.say(`${reason} Waiting ${Math.ceil(ms / SECOND_MS)} s.`);
    },
  });
}

function serviceBackend(run: Run, allowance: Allowance): Backend {
  const { system, diagnostics, endpoint } = run;
  const credentials = openCredentials(run.authContext, run.flags.account, endpoint);
  const service = serviceFor(run, credentials, allowance);
  let messages = 0;
  diagnostics.describeWork = () =>
    messages > 0 ? `${count(messages, 'message')}, ${count(allowance.used, 'request')}` : 'Waiting for Google Chat';
  return {
    tools: {
      async call(call, options) {
        const result = await diagnostics.during(service.call(call, options));
        messages += listOf(result.data.messages).length;
        return result;
      },
      catalogue: (cursor) => diagnostics.during(service.catalogue(cursor)),
    },
    names: nameCache(system.env, system.clock, credentials.cacheKey, endpoint),
    identity: credentials.identity,
  };
}

/** A dry run needs a sign-in only if it has to look something up. */
function dryRunBackend(run: Run, allowance: Allowance): Backend {
  try {
    return serviceBackend(run, allowance);
  } catch (error) {
    const refuse = (): Promise<never> => Promise.reject(error);
    return { tools: { call: refuse, catalogue: refuse }, names: noNameStore(run.system.clock), identity: {} };
  }
}

async function archiveBackend({ flags, system, diagnostics }: Run): Promise<Backend> {
  const { Archive } = await import('../../archive/archive.ts');
  let holdings: Holdings;
  if (flags.archive) {
    holdings = (await import('../../archive/folder.ts')).openFolder(flags.archive);
  } else {
    // The build puts the demo beside the bundle.
    holdings = (await import('../../archive/demo.ts')).openDemo(join(__dirname, 'demo'), system.clock.now());
    diagnostics.say('Demo: this is made-up sample data.');
  }
  return { tools: new Archive(holdings), names: noNameStore(system.clock), identity: holdings.owner };
}

export async function connect(run: Run, defaultMaxRequests?: number): Promise<Chat> {
  const { flags, system, diagnostics } = run;
  // A bad format must not come to light only after a message has gone.
  run.format();
  const allowance = allowanceFor(run, defaultMaxRequests);
  const { tools, names, identity } =
    flags.demo || flags.archive
      ? await archiveBackend(run)
      : (flags.dryRun ? dryRunBackend : serviceBackend)(run, allowance);
  const caller = {
    tools: flags.dryRun ? dryRun(tools) : tools,
    allowance,
    clock: system.clock,
    signal: run.signal,
    notify: (text: string) => diagnostics.say(text),
  };
  const directory = new Directory(caller, names, identity);
  run.onClose(() => directory.save());
  return {
    ...caller,
    identity,
    directory,
    isDryRun: Boolean(flags.dryRun),
  };
}
