// What ten questions cost an agent, asked as SKILL.md teaches, and as it did in 0.2.0.
import assert from 'node:assert/strict';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { PEOPLE } from '../../src/archive/demo/cast.ts';
import { fakeClock } from '../support/cli.js';
import { message } from '../support/data.js';
import { demoWorld } from '../support/demo.js';
import { printTable, withServer } from './measure.js';

const NOW_MS = Date.UTC(2027, 0, 4, 9);
const COMPACT = ['--format', 'compact'];
const fields = (names) => ['--json', '--fields', names];
const FOUND = fields('handle,label,sender.displayName,text');
const READ = fields('createTime,sender.displayName,text');
const LINK = 'https://chat.google.com/room/AAAAincident/m14';
const RELEASES = ['--since', '14d', '--all'];
const BY_THREAD = '.messages | map(select(.sender.userType != "APP")) | group_by(.threadId)';

/** The demo has no decision that is taken back. */
const REVERSAL = [
  ['ana', 'Which queue should the billing export use?'],
  ['ben', 'Decided: we take Kafka, since we already run it.'],
  ['priya', 'That cluster is being retired in March.'],
  ['ben', 'Then scrap that. We stay with the Postgres queue.'],
].map(([who, plaintextBody], index) =>
  message('AAAArelease', `queue${index}`, 0, {
    replyTo: index > 0 ? 'queue0' : undefined,
    sender: PEOPLE[who],
    plaintextBody,
    createTime: new Date(NOW_MS - (100 - index) * 3_600_000).toISOString(),
  }),
);

/** Searches, and reads the thread of each match. */
const searchAndRead =
  (...query) =>
  async (ask) => {
    for (const { handle } of (await ask('messages', ...query, ...FOUND)).json.messages)
      await ask('read', handle, ...READ);
  };
const one =
  (...args) =>
  (ask) =>
    ask(...args);

/** Each has what its answer must show, the calls of 0.2.0, and those of today. */
const QUESTIONS = {
  'Did we choose Kafka?': [
    /Decided[\s\S]*scrap that/,
    searchAndRead('kafka'),
    one('threads', 'kafka', '--full', ...COMPACT),
  ],
  'Summarise this link': [/7\.4%[\s\S]*Done/, one('read', LINK, ...READ), one('read', LINK, ...COMPACT)],
  'What did I miss today?': [
    /(?=[\s\S]*payment provider)(?=[\s\S]*91% full)(?=[\s\S]*production deploy)/,
    one('messages', '--thorough', '--since', 'today', '--all', ...FOUND),
    one('threads', '--since', 'today', '--all', ...COMPACT),
  ],
  'Who got no answer in Release Train?': [
    /Worth reading/,
    one(
      ...['read', 'Release Train', ...RELEASES, '--jq'],
      `{complete, unanswered: ${BY_THREAD} | map(select(map(.sender.userId) | unique | length == 1)[0] | {handle, from: .sender.displayName, text})}`,
    ),
    one('threads', '--in', 'Release Train', ...RELEASES, '--not-from', 'apps', '--unanswered', ...COMPACT),
  ],
  'How fast do we answer there?': [
    /3\.[23]/,
    one(
      ...['read', 'Release Train', ...RELEASES, '--jq'],
      `def at: .createTime[:19] + "Z" | fromdate; {complete, minutes: ${BY_THREAD} | map(.[0] as $q | map(select(.sender.userId != $q.sender.userId))[0] // empty | (at - ($q | at)) / 6 | round / 10)}`,
    ),
    one(
      ...['threads', '--in', 'Release Train', ...RELEASES, '--jq'],
      '{complete, minutes: [.threads[].minutesToReply | values]}',
    ),
  ],
  'Who is waiting for me?': [
    /swap Thursday/,
    one('waiting', ...fields('handle,reason,label,sender.displayName,text')),
    one('waiting', ...COMPACT),
  ],
  'What is unread?': [/production deploy/, one('inbox', '--all', ...FOUND), one('inbox', '--all', ...COMPACT)],
  'What caused the checkout alert?': [
    /pool is exhausted/,
    searchAndRead('checkout', 'alert', '--in', 'Incidents'),
    one('threads', 'checkout', 'alert', '--in', 'Incidents', '--full', ...COMPACT),
  ],
  'When is the rollback plan review?': [
    /Booked 11:30/,
    searchAndRead('"rollback plan"'),
    one('threads', '"rollback plan"', '--full', ...COMPACT),
  ],
  'Who talks most about deploys?': [
    /ana/i,
    one('messages', 'deploy', '--since', '30d', '--count-by', 'sender', '--json'),
    one('messages', 'deploy', '--since', '30d', '--count-by', 'sender', ...COMPACT),
  ],
};

const LISTS = [
  ['read', 'Platform Standup', '-n', '100'],
  ['read', 'Release Train'],
  ['read', LINK],
  ['messages', '-n', '100'],
  ['messages', 'deploy'],
  ['threads', '--since', 'today', '--all'],
  ['threads', 'rollback', '--full'],
  ['inbox', '--all'],
  ['waiting'],
];

const sum = (rows, column) => rows.reduce((total, row) => total + row[column], 0);
const percent = (part, whole) => `${Math.round((100 * part) / whole)}%`;

export function agent() {
  const demo = demoWorld(NOW_MS);
  const contents = { ...demo, messages: [...demo.messages, ...REVERSAL], muted: ['spaces/AAAAvendors'] };
  return withServer({ ...contents, now: () => NOW_MS }, async (server, user) => {
    server.world.readUpTo(new Date(NOW_MS - 9 * 3_600_000).toISOString());
    let runs = 0;

    /** From a cache that has only names. The tokens are those of the commands and of all that they print. */
    async function costOf(calls, shows = /./) {
      const options = { clock: fakeClock(NOW_MS), env: { XDG_CACHE_HOME: user.path(`cache${runs++}`) } };
      await user.inProcess(['conversations', '--format', 'table'], options);
      server.reset();
      const exchanges = [];
      await calls(async (...args) => {
        const result = await user.inProcess(args, options);
        assert.equal(result.code, 0, result.stderr);
        exchanges.push({ command: `chatmcp ${args.join(' ')}\n`, output: result.stdout + result.stderr });
        return result;
      });
      const output = exchanges.map((exchange) => exchange.output).join('');
      assert.match(output, shows);
      const [asked, printed] = [exchanges.map(({ command }) => command).join(''), output].map((text) =>
        countTokens(text),
      );
      return { cells: [exchanges.length, server.requests.length, asked + printed], printed };
    }

    const rows = [];
    for (const [question, [shows, before, now]] of Object.entries(QUESTIONS))
      rows.push([question, ...(await costOf(before, shows)).cells, ...(await costOf(now, shows)).cells]);
    printTable(
      'Ten questions',
      ['Question', '0.2.0: calls', 'requests', 'tokens', 'Now', 'requests', 'tokens'],
      [...rows, ['All', ...[1, 2, 3, 4, 5, 6].map((column) => sum(rows, column))]],
    );

    const sizes = [];
    for (const args of LISTS) {
      const [json, compact] = [await costOf(one(...args)), await costOf(one(...args, ...COMPACT))];
      sizes.push([`\`${args.join(' ').replace(LINK, 'LINK')}\``, json.printed, compact.printed]);
    }
    printTable(
      'Tokens of a list',
      ['List', 'JSON', 'Compact', 'Share'],
      [...sizes, ['All', sum(sizes, 1), sum(sizes, 2)]].map((row) => [...row, percent(row[2], row[1])]),
    );
  });
}
