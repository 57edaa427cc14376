import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { filesIn } from '../support/cli.js';
import { World } from '../support/world/world.js';
import { madeUpArchive } from './made-up-archive.js';
import { chatmcp, medians, printTable, ratio, time, withServer } from './measure.js';

const SEED = Number(process.env.BENCH_SEED ?? Math.floor(Math.random() * 10_000));
const megabytes = (folder) => filesIn(folder).reduce((sum, file) => sum + statSync(file).size, 0) / 1e6;
const seconds = (ms) => (ms / 1000).toFixed(2);

const questionsOf = (words) => ({
  'no filter': ['messages'],
  'a common word': ['messages', 'deploy'],
  'a rare word': ['messages', 'zeppelin'],
  'an absent word': ['messages', 'prostration'],
  'two words': ['messages', 'kafka', words[300]],
  'a phrase': ['messages', '"connection pool"'],
  OR: ['messages', 'zeppelin OR kafka'],
  'a sender': ['messages', '--from', 'person250@example.com'],
  'a range of time': ['messages', 'kafka', '--since', '2024-03-01', '--until', '2024-09-01'],
  '`read`': ['read', 'Space 0'],
  '`threads`': ['threads'],
  '`threads`, a common word': ['threads', 'deploy'],
  '`threads --full`, a rare word': ['threads', 'zeppelin', '--full'],
  '`threads --unanswered`, as a table': ['threads', '--unanswered', '--format', 'table'],
  '`-C 2`': ['messages', 'kafka', '-C', '2'],
  'a common word, as a table': ['messages', 'deploy', '--format', 'table'],
  'one letter': ['messages', 'z'],
  'two letters, rare': ['messages', 'ze'],
  'two letters, absent': ['messages', 'qx'],
  'one CJK character': ['messages', '障'],
  '`--regex`, 1 in 100': ['messages', '--regex', 'kaf+ka'],
});
/** The index cannot narrow these down, or they take in most of it. */
const SLOW = {
  '`--count`': ['messages', '--count'],
  '`--count`, a common word': ['messages', 'deploy', '--count'],
  '`--count`, 1 in 100': ['messages', 'kafka', '--count'],
  '`--count`, a phrase': ['messages', '"connection pool"', '--count'],
  '`--count-by sender`': ['messages', '--count-by', 'sender'],
  '`--count-by conversation`': ['messages', '--count-by', 'conversation'],
  '`--count-by month`': ['messages', '--count-by', 'month'],
  '`--count-by sender`, a common word': ['messages', 'deploy', '--count-by', 'sender'],
  '`--jq`': ['messages', 'deploy', '--jq', '.messages[].url'],
  '`--regex`, absent': ['messages', '--regex', 'x{3}q'],
  'an absent phrase of common words': ['messages', '"deploy deploy"'],
  '`--sort relevance`, 1 in 100': ['messages', 'kafka', '--sort', 'relevance'],
};

async function firstPages(user, words) {
  const ask = (args, folder, options) => time(user, chatmcp(...args, '--archive', folder), options);
  const questions = Object.entries(questionsOf(words));
  const cases = questions.flatMap(([name, args]) =>
    ['small', 'large'].map((folder) => [`${folder} ${name}`, () => ask(args, folder)]),
  );
  const times = await medians(
    { empty: () => time(user, [process.execPath, '-e', '']), ...Object.fromEntries(cases) },
    7,
  );
  const rows = [];
  for (const [name, args] of [...questions, ...Object.entries(SLOW)]) {
    const once = await ask(args, 'large', { weigh: true });
    const [large = once.ms, small = (await ask(args, 'small')).ms] = [times[`large ${name}`], times[`small ${name}`]];
    rows.push([name, large.toFixed(0), ratio(large, times.empty), ratio(large, small), once.mib.toFixed(0)]);
  }
  const shell = (command) => () => time(user, ['bash', '-c', command]);
  const sorted = "jq -cs 'sort_by(.createTime) | .[-25:][]'";
  const others = await medians(
    {
      '`rg`, a rare word, unsorted': shell('rg -iI zeppelin large/messages'),
      '`rg` and `jq`, a rare word': shell(`rg -iI zeppelin large/messages | ${sorted}`),
      '`rg` and `jq`, 1 in 100': shell(`rg -iI kafka large/messages | ${sorted}`),
    },
    3,
  );
  for (const [name, ms] of Object.entries(others)) rows.push([name, ms.toFixed(0), ratio(ms, times.empty), '', '']);
  printTable(
    `The first 25 among 1,000,000 messages (seed ${SEED}; an empty script takes ${times.empty.toFixed(0)} ms)`,
    ['Question', 'ms', 'Against empty', 'Against 100,000', 'Peak MiB'],
    rows,
  );
}

export function archive() {
  return withServer({}, async (server, user) => {
    madeUpArchive(user.path('small'), 100_000, SEED);
    const { words, add, conversations } = madeUpArchive(user.path('large'), 1_000_000, SEED);
    const run = (...args) => time(user, chatmcp(...args), { weigh: true });
    const inLarge = (...args) => run(...args, '--archive', 'large');
    const row = (name, { ms, mib }, note = '') => [name, seconds(ms), mib.toFixed(0), note];
    const lines = ({ output }) => output().split('\n').length - 1;

    const built = await inLarge('messages');
    const [index, messages] = ['index', 'messages'].map((name) => megabytes(user.path('large', name)));
    const rows = [
      row('Building the index', built, `${index.toFixed(0)} MB, for ${messages.toFixed(0)} MB of messages`),
    ];
    await firstPages(user, words);

    const jq = await time(user, [
      'jq',
      '-c',
      'select(.plaintextBody | contains("deploy"))',
      ...filesIn(user.path('large', 'messages')),
    ]);
    const hits = lines(jq);
    const all = await inLarge('messages', 'deploy', '--all', '--format', 'jsonl');
    assert.equal(lines(all), hits);
    const piped = await time(user, ['bash', '-c', "rg -iI deploy large/messages | jq -cs 'sort_by(.createTime)[]'"]);
    rows.push(
      row(`\`--all\`, ${hits.toLocaleString('en')} hits`, all),
      ['The same with `jq`, unsorted', seconds(jq.ms), '', ''],
      ['The same with `rg` and `jq`, sorted', seconds(piped.ms), '', ''],
    );
    const history = await inLarge('read', 'Space 0', '--all', '--format', 'jsonl');
    rows.push(row(`\`read --all\`, ${lines(history).toLocaleString('en')} messages`, history));
    rows.push(row('The same as a table', await inLarge('read', 'Space 0', '--all', '--format', 'table')));
    rows.push(row('`-C 2` with 200 hits', await inLarge('messages', 'kafka', '-n', '200', '-C', '2')));
    add(100);
    rows.push(row('Adding 100 messages to the index', await inLarge('messages')));
    server.world = new World({ conversations });
    rows.push(row('`export` with nothing new', await run('export', 'large')));
    rows.push(row('Writing transcripts', await run('export', 'large', '--format', 'markdown')));
    printTable('Larger jobs on the same archive', ['Job', 'Seconds', 'Peak MiB', ''], rows);
  });
}
