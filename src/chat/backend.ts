import type { Archive } from '../archive/archive.ts';
import type { ArchiveStore } from '../archive/store.ts';
import type { AuthContext, Credentials } from '../auth/account.ts';
import { openCredentials } from '../auth/credentials.ts';
import { type Cache, memoryCache, openCache } from '../base/cache.ts';
import { AppError } from '../base/errors.ts';
import { Network } from '../base/network.ts';
import { type Clock, realClock } from '../base/system.ts';
import { chooseEndpoint } from '../model/google.ts';
import type { Identity, ToolResult, Tools } from '../model/tools.ts';
import type { ToolContext } from '../service/context.ts';
import { EndpointMemory } from '../service/endpoint-memory.ts';
import { RequestBudget } from '../service/request-budget.ts';
import { ServerClock } from '../service/server-clock.ts';
import { Service } from '../service/service.ts';
import { Ledger, type LedgerFiles, ledgerFiles } from '../store/ledger.ts';
import { ownersOf, UserData } from '../store/user-data.ts';
import type { Source } from './context.ts';
import type { NameBook } from './directory/book.ts';
import { guardStore, type Writes } from './guard.ts';
import type { Policy } from './policy/policy.ts';
import type { ClientSettings } from './settings.ts';
import { liveSource } from './sources/live.ts';

/** The tools, and the counts of their requests. */
type CountedTools = Pick<ToolContext, 'tools' | 'budget' | 'ledger'>;
/** The part of a context that needs no sign-in. */
type BaseContext = Omit<ToolContext, keyof CountedTools>;

/** Where a client's answers come from. */
export interface Backend extends CountedTools {
  source: Source;
  writes: Writes;
  identity: Identity;
  cache: Cache;
  /** Whose handles these are: an account, a token, `archive` or `demo`. */
  cacheKey: string;
  origin: string;
  serverClock: ServerClock;
  close(): Promise<void>;
}

const ignore = (): void => {};

async function nobodyToAsk(): Promise<never> {
  throw new AppError(
    'approval',
    'Google asks for an approval, and there is nobody to ask.',
    'Do this once on a terminal.',
  );
}

function openCounts(settings: ClientSettings, clock: Clock, files?: LedgerFiles): Omit<CountedTools, 'tools'> {
  const ledger = new Ledger(clock, { daily: settings.config?.dailyQuota, command: settings.command }, files);
  return { ledger, budget: new RequestBudget(settings, clock, ledger) };
}

/** All that it takes to reach the service, apart from credentials. */
export class ServiceLink {
  readonly endpoint: URL;
  readonly auth: AuthContext;
  readonly memory: EndpointMemory;
  readonly #settings: ClientSettings;

  constructor(settings: ClientSettings, { clock, signal, notify }: BaseContext) {
    const { env } = settings;
    this.#settings = settings;
    this.endpoint = chooseEndpoint(settings.endpoint, env);
    this.auth = { env, clock, signal, notify, network: new Network(env, settings.timeoutMs) };
    this.memory = new EndpointMemory(openCache(env, clock, 'everyone', this.endpoint.href)('endpoints'), clock);
  }

  connect(credentials: Credentials | undefined): CountedTools & { tools: Service } {
    const {
      quotaProject = credentials?.quotaProject,
      trace = ignore,
      onWait = ignore,
      approver = nobodyToAsk,
    } = this.#settings;
    const { endpoint, memory } = this;
    const { env, clock } = this.auth;
    // Ready tokens name no project and change every hour, so they share one ledger.
    const files = ledgerFiles(env, clock, endpoint, quotaProject ?? credentials?.ownProject);
    const counts = openCounts(this.#settings, clock, files);
    const tools = new Service({
      ...this.auth,
      endpoint,
      memory,
      ...counts,
      credentials,
      quotaProject,
      trace,
      onWait,
      approver,
    });
    return { ...counts, tools };
  }

  async close(): Promise<void> {
    await this.memory.flush();
    // A process that exits now need not say goodbye to the server first.
    setImmediate(() => this.auth.network.close());
  }
}

/** What was cached under one list of readable conversations is never used under another. */
export function cacheSourceOf(endpoint: URL, policy: Policy | undefined): string {
  const readable = policy?.rules.read;
  return readable ? `${endpoint.href} ${readable.toSorted()}` : endpoint.href;
}

function serviceBackend(settings: ClientSettings, context: BaseContext): Backend {
  const link = new ServiceLink(settings, context);
  const credentials = openCredentials(link.auth, settings.account, link.endpoint);
  const { tools: service, budget, ledger } = link.connect(credentials);
  function announced(result: Promise<ToolResult>): Promise<ToolResult> {
    settings.onRequest?.(result);
    return result;
  }
  return {
    tools: {
      call: (call, options) => announced(service.call(call, options)),
      catalogue: (cursor, options) => announced(service.catalogue(cursor, options)),
    },
    budget,
    ledger,
    source: liveSource(),
    writes: 'made',
    identity: credentials.identity,
    cacheKey: credentials.cacheKey,
    origin: link.endpoint.origin,
    serverClock: service.serverClock,
    cache: openCache(
      settings.env,
      context.clock,
      credentials.cacheKey,
      cacheSourceOf(link.endpoint, settings.config?.policy),
    ),
    close: () => link.close(),
  };
}

/** For answers that take no request. `origin` says what gives them. */
function offline(settings: ClientSettings, clock: Clock, origin: string, tools: Tools): Backend {
  return {
    ...openCounts({ ...settings, concurrency: 1, isBulk: false }, clock),
    tools,
    source: liveSource(),
    writes: 'shown',
    identity: {},
    cache: memoryCache(),
    cacheKey: origin,
    origin,
    serverClock: new ServerClock(clock),
    close: async () => {},
  };
}

async function storedBackend(
  settings: ClientSettings,
  context: BaseContext,
  origin: string,
  store: ArchiveStore,
): Promise<[Backend, Archive]> {
  const [{ Archive }, { archiveTools }] = await Promise.all([
    import('../archive/archive.ts'),
    import('../archive/tools.ts'),
  ]);
  const archive = new Archive(await guardStore(store, settings.config?.policy), context.signal);
  const backend = offline(settings, context.clock, origin, archiveTools(archive));
  return [{ ...backend, identity: store.owner, close: async () => store.messages.close() }, archive];
}

async function backupBackend(settings: ClientSettings, context: BaseContext, folder: string): Promise<Backend> {
  const store = await (await import('../archive/folder.ts')).openFolder(folder, context);
  const [backend, archive] = await storedBackend(settings, context, 'archive', store);
  return { ...backend, source: (await import('./sources/backup.ts')).backupSource(archive), writes: 'refused' };
}

async function demoBackend(settings: ClientSettings, context: BaseContext): Promise<Backend> {
  const store = (await import('../archive/demo/store.ts')).openDemo(context.clock);
  const [backend, archive] = await storedBackend(settings, context, 'demo', store);
  return {
    ...backend,
    source: liveSource(archive.senders),
    writes: settings.demoWrites ? 'made' : 'shown',
    identity: { ...backend.identity, isMadeUp: true },
  };
}

/** The one place that asks whether the answers come from Google, a backup or the demo. */
export async function openBackend(settings: ClientSettings, context: BaseContext): Promise<Backend> {
  if (settings.archive) return backupBackend(settings, context, settings.archive);
  if (settings.demo) return demoBackend(settings, context);
  try {
    return serviceBackend(settings, context);
  } catch (error) {
    if (!settings.dryRun) throw error;
    // A dry run needs a sign-in only if it has to look something up.
    const refuse = (): Promise<never> => Promise.reject(error);
    return offline(settings, context.clock, 'service', { call: refuse, catalogue: refuse });
  }
}

/** The demo's marks end with the run, as its writes do. What is done there lasts, apart from any real account's. */
export function userDataOf({ env, dryRun }: ClientSettings, { identity, cacheKey }: Backend, book: NameBook): UserData {
  const token = identity.email ? undefined : cacheKey;
  const owners = (): string[] => (identity.isMadeUp ? [cacheKey] : ownersOf(book.me, token));
  return new UserData(env, owners, { inMemory: identity.isMadeUp ? ['marks'] : [], isDryRun: Boolean(dryRun) });
}

export function baseContext(settings: ClientSettings, signal: AbortSignal): BaseContext {
  const { clock = realClock, notify = ignore, onWork = ignore } = settings;
  const readable = settings.config?.policy?.rules.read;
  return { clock, signal, notify, onWork, readable };
}
