import { rmSync, writeFileSync } from 'node:fs';
import { history, space } from '../support/data.js';
import { chatmcp, medians, printTable, ratio, time, withServer } from './measure.js';

const COMMANDS = [
  ['--help'],
  ['--version'],
  ['__complete', 'bash', '--', 'chatmcp read O', 'O'],
  ['conversations'],
  ['messages', 'deploy'],
  ['messages', 'deploy', '-n', '5', '-C', '2'],
  ['read', 'Ops'],
  ['read', 'Ops', '--format', 'table'],
  ['inbox', '--format', 'table'],
  ['waiting', '--since', '2026-02-25'],
  ['messages', 'deploy', '--count'],
  ['messages', 'deploy', '--jq', '.complete'],
  ['config'],
  ['watch', '--since', '2026-03-01T11:30:00Z', '-n', '1'],
  ['send', 'Dev', 'hello'],
  ['mark', 'read', 'spaces/B'],
  ['members', 'Ops'],
  ['notifications', 'Ops'],
  ['tools'],
  ['call', 'search_conversations', '{}'],
  ['export', 'out', '--in', 'Ops'],
  ['doctor'],
  ['auth', 'status'],
  ['--demo', 'inbox', '--format', 'table'],
];

export function commands() {
  const messages = history(102, 90, ['A']).map((one, index) => (index % 9 ? one : { ...one, plaintextBody: 'deploy' }));
  return withServer({ conversations: [space('A', 'Ops'), space('B', 'Dev')], messages }, async (server, user) => {
    writeFileSync(user.path('empty.js'), '');
    const requests = {};
    const counted = (name, args, env) => async () => {
      server.reset();
      rmSync(user.path('cold'), { recursive: true, force: true });
      const result = await time(user, chatmcp(...args), { env });
      requests[name] = server.requests.length;
      return result;
    };
    const names = COMMANDS.map((args) => (args[0] === '__complete' ? 'one completion' : `\`${args.join(' ')}\``));
    const times = await medians(
      Object.fromEntries([
        ['empty', () => time(user, [process.execPath, 'empty.js'])],
        ...COMMANDS.flatMap((args, index) => [
          [names[index], counted(names[index], args)],
          [`cold ${names[index]}`, counted(`cold ${names[index]}`, args, { XDG_CACHE_HOME: user.path('cold') })],
        ]),
      ]),
    );
    printTable(
      `Each command, against an empty Node script (${times.empty.toFixed(0)} ms)`,
      ['Command', 'Names cached', 'Requests', 'Not cached', 'Requests'],
      names.map((name) => [
        name,
        ...[name, `cold ${name}`].flatMap((key) => [ratio(times[key], times.empty), requests[key]]),
      ]),
    );
  });
}
