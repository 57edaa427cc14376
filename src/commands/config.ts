import type { Command } from 'commander';
import { grouped } from '../base/text.ts';
import { configPath } from '../chat/config/config.ts';
import { DEFAULT_DAILY } from '../store/ledger.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

function section(title: string, entries: [name: string, value: string][]): string {
  const width = Math.max(0, ...entries.map(([name]) => name.length));
  const lines = entries.map(([name, value]) => `  ${name.padEnd(width)}  ${value}`.trimEnd());
  return [title, ...(lines.length > 0 ? lines : ['  none'])].join('\n');
}

const placesIn = (ids: string[] | undefined): string => (ids ? ids.join(', ') || 'nowhere' : 'anywhere');

function showConfig({ config, system, output }: Run): Promise<void> {
  const { files, aliases, searches, inbox, notify, policy, dailyQuota: daily = DEFAULT_DAILY } = config;
  const { read_only = false, read, write } = policy?.rules ?? {};
  const fileLines = files.length > 0 ? files : [`none; the usual place is ${configPath(system.env)}`];
  return output.result({
    value: {
      files,
      aliases: Object.fromEntries(aliases),
      searches: Object.fromEntries(searches),
      inbox,
      notify: { when: notify.when, exec: notify.exec?.command },
      policy: { read_only, read, write },
      quota: { daily },
    },
    text: [
      ['Files', ...fileLines].join('\n  '),
      section('Aliases', [...aliases]),
      section('Saved searches', [...searches]),
      section(
        'Inbox',
        Object.entries(inbox).flatMap(([name, places]) => (places.length > 0 ? [[name, places.join(', ')]] : [])),
      ),
      section('Notify', [
        ['when', notify.when ?? 'mentions, direct messages and pinned conversations'],
        ['exec', notify.exec?.command ?? 'none'],
      ]),
      section('Policy', [
        ['read', placesIn(read)],
        ['write', read_only ? 'nowhere (read-only)' : placesIn(write)],
      ]),
      section('Quota', [['daily', grouped(daily)]]),
    ].join('\n\n'),
  });
}

export function addConfig(program: Command, run: Run): void {
  withExamples(program.command('config'), 'chatmcp config', 'chatmcp config --read-only --json')
    .summary('show the current configuration')
    .description(
      'Show the config files in use, their aliases and saved searches, what the inbox pins and ignores, what notifies you, the policy that limits where chatmcp may read and write, and the daily quota.',
    )
    .action(() => showConfig(run));
}
