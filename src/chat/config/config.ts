import { lstatSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { uniqueBy } from '../../base/collections.ts';
import { messageOf, usageError } from '../../base/errors.ts';
import { unlessMissing, userFolder } from '../../base/private-files.ts';
import type { Env } from '../../base/system.ts';
import { fold } from '../../base/text.ts';
import type { Policy } from '../policy/policy.ts';

/** What the config files, the flags and the variables come to. */
export interface Config {
  /** The files that were read, in order. */
  files: string[];
  aliases: ReadonlyMap<string, string>;
  searches: ReadonlyMap<string, string>;
  /** The conversations as they were typed. */
  inbox: { pinned: string[]; ignore: string[] };
  /** A query, and a command with the folder of the file that gives it. */
  notify: { when?: string; exec?: { command: string; folder: string } };
  /** This machine's share of the Cloud project's requests for a day, if a file sets it. */
  dailyQuota?: number;
  /** Undefined where nothing is limited. */
  policy?: Policy;
}

export const NO_CONFIG: Config = {
  files: [],
  aliases: new Map(),
  searches: new Map(),
  inbox: { pinned: [], ignore: [] },
  notify: {},
};

export const configPath = (env: Env): string => join(userFolder('config', env), 'config.toml');

/** A link that leads nowhere counts as there, since a policy must not lapse when its file does. */
function isThere(path: string): boolean {
  try {
    return unlessMissing(() => lstatSync(path, { throwIfNoEntry: false })) !== undefined;
  } catch (error) {
    throw usageError(
      `Cannot tell whether ${path} sets a policy: ${messageOf(error)}`,
      'Make its folder readable, or set XDG_CONFIG_HOME to one that is.',
    );
  }
}

/** A later file's entry replaces one of the same name, in whatever case. */
function merged(tables: (Record<string, string> | undefined)[]): Map<string, string> {
  const entries = tables.flatMap((table) => Object.entries(table ?? {}));
  return new Map(uniqueBy(entries, ([name]) => fold(name)));
}

/** With no file and no limit, nothing more is loaded. */
export async function loadConfig(env: Env, readOnlyFlag = false): Promise<Config> {
  const usual = configPath(env);
  const files = [...(isThere(usual) ? [usual] : []), ...(env.CHATMCP_CONFIG ? [env.CHATMCP_CONFIG] : [])];
  // Any value that does not plainly say no is taken for yes.
  const isReadOnly = readOnlyFlag || !/^(0|false|no|off|)$/i.test(env.CHATMCP_READ_ONLY?.trim() ?? '');
  if (files.length === 0 && !isReadOnly) return NO_CONFIG;

  const { policyOf } = await import('../policy/policy.ts');
  const contents = [];
  for (const path of files) contents.push(await (await import('./file.ts')).readConfigFile(path));
  const quotas = contents.flatMap(({ quota }) => quota?.daily ?? []);
  const commands = contents.flatMap(({ notify }, at) =>
    notify?.exec ? { command: notify.exec, folder: dirname(resolve(files[at] as string)) } : [],
  );
  return {
    files,
    // As with the policy, a second file can only tighten what the first has set.
    dailyQuota: quotas.length > 0 ? Math.min(...quotas) : undefined,
    aliases: merged(contents.map(({ aliases }) => aliases)),
    searches: merged(contents.map(({ searches }) => searches)),
    inbox: {
      pinned: contents.flatMap(({ inbox }) => inbox?.pinned ?? []),
      ignore: contents.flatMap(({ inbox }) => inbox?.ignore ?? []),
    },
    notify: { when: contents.flatMap(({ notify }) => notify?.when ?? []).at(-1), exec: commands.at(-1) },
    policy: policyOf([{ read_only: isReadOnly }, ...contents.map(({ policy = {} }) => policy)]),
  };
}
