import type { ROOMS, Who } from './cast.ts';

export interface Extras {
  /** In the thread of the last line that was no reply. */
  reply?: boolean;
  unread?: boolean;
  react?: string;
  file?: string;
  drive?: string;
  /** Quotes the line before. */
  quote?: boolean;
  forward?: [room: keyof typeof ROOMS, who: Who, text: string];
}

/** In the text, @name is a mention. */
type Spoken = [who: Who, text: string, extras?: Extras];

export type Scene = [room: keyof typeof ROOMS, daysBeforeLast: number, timeInUtc: string, ...lines: Spoken[]];

/** Enough chatter to fill an inbox by itself. */
const DESIGN_DEBATE = [
  'Should the save button say "Save" or "Save changes"?',
  '"Save". It is shorter, and nobody saves anything else.',
  'In Japanese both come out the same, so I abstain.',
  'Then "Save". Next: does it go left or right of "Cancel"?',
  'Right, as in every other dialog of ours.',
  'Except the billing one.',
  'The billing one is a bug.',
  'I will file it.',
  'Is the button disabled while nothing has changed?',
  'No. A disabled button never says why.',
  'Agreed. Let it be pressed, and do nothing.',
  'It could say "Saved" for a moment.',
  'How long is a moment?',
  'Two seconds.',
  'Screen readers should announce it too.',
  'Adding that to the spec.',
  'What about the colour?',
  'Contrast is 4.1 to 1 on the grey panel, which is too low.',
  'One shade darker gives 5.2.',
  'Darker it is.',
  'That was the last open point.',
  'Thank you both. The spec is updated.',
];

export const SCENES: Scene[] = [
  [
    'release',
    13,
    '09:05',
    [
      'ana',
      'Kicking off **4.2**. Code freeze is in a week, and we deploy to production the week after.',
      { react: '👍4' },
    ],
    ['ben', 'Is the search rewrite in, or does it wait for 4.3?', { reply: true }],
    ['ana', 'In, but behind the `new_search` flag.', { reply: true }],
    ['priya', 'The checklist for this one:', { drive: '4.2 release checklist' }],
  ],
  [
    'design',
    12,
    '13:30',
    [
      'layla',
      'First pass at the empty states. Be blunt, nothing here is precious.',
      { file: 'empty-states-v1.png', react: '👀3' },
    ],
    [
      'jonas',
      'The second one is lovely. The third says "no results" when the request *failed*, and those are different things.',
      { reply: true },
    ],
    ['layla', 'Fair. I will split it in two.', { reply: true, react: '🙏1' }],
    ['yuki', 'Please leave room for longer labels. German runs about 30% over.'],
    ['jonas', 'Datenschutzeinstellungsübersicht says hello', { quote: true, react: '😂4' }],
  ],
  [
    'cafe',
    11,
    '11:45',
    ['olga', 'Всем привет! I brought syrniki, they are by the kettle.', { react: '❤️5 🥞2' }],
    ['priya', 'धन्यवाद! Gone in four minutes, for the record.'],
    ['layla', 'صباح الخير يا جماعة، هل بقي شيء لي؟'],
    ['olga', 'I hid two for you behind the oat milk.', { quote: true }],
  ],
  [
    'incidents',
    9,
    '14:02',
    ['alerts', '**Alert:** checkout error rate is 7.4% (threshold 1%). https://status.example.com/alerts/5521'],
    ['ben', 'Looking. It began two minutes after the 13:55 deploy.', { reply: true }],
    [
      'olga',
      'The pool is exhausted:\n```\nTimeoutError: no connection after 5000 ms\n    at Pool.acquire (db/pool.ts:88)\n```',
      { reply: true },
    ],
    ['ben', 'Starting the rollback now. @priya can you update the status page?', { reply: true }],
    ['priya', 'Done.', { reply: true }],
    ['ben', 'Rollback finished, errors are back to 0.1%. Impact was 19 minutes.', { react: '🙌5' }],
  ],
  [
    'incidents',
    8,
    '10:15',
    [
      'ben',
      'Postmortem for yesterday. In short:\n\n1. A migration held a lock on `orders`\n2. Retries piled up behind it\n3. Nothing alerts on pool size',
      { drive: 'Postmortem: checkout errors' },
    ],
    ['sam', 'I will take the pool alert.', { reply: true, react: '👍2' }],
  ],
  [
    'tokyo',
    7,
    '01:10',
    ['yuki', 'おはようございます。来週の deploy は日本時間の午後にお願いできますか?午前中はお客様のデモがあります。'],
    ['sam', 'Yes, we can move it to after 15:00 your time.', { reply: true }],
    ['yuki', 'ありがとうございます!🙇', { reply: true }],
    ['yuki', '', { file: '会議室の予約表.xlsx' }],
  ],
  [
    'ana',
    6,
    '16:20',
    ['ana', 'Do you have ten minutes tomorrow to go over the rollback plan?'],
    ['sam', 'Sure, any time after 11.'],
    ['ana', 'Booked 11:30. Notes so far are at https://wiki.example.com/release/rollback_plan'],
  ],
  [
    'release',
    5,
    '10:00',
    ['ana', '@all code freeze is **now**. Only fixes marked `release-blocker` go in from here.', { react: '🧊6' }],
    ['jonas', 'One late string change for the German build. May I?', { reply: true }],
    ['ana', 'Strings are fine.', { reply: true }],
    [
      'priya',
      'Worth reading before we ship:',
      {
        forward: [
          'incidents',
          'ben',
          'Migrations on `orders` must run with a lock timeout from now on. No exceptions.',
        ],
      },
    ],
  ],
  [
    'offsite',
    4,
    '15:05',
    [
      'priya',
      'Shortlist for the offsite:\n\n- Lakeside cabin (far, cheap)\n- City loft (near, not cheap)\n- ~~The office~~',
    ],
    ['jonas', 'Cabin. I will bring the board games.', { react: '🎲2' }],
    ['sam', 'Cabin works if there is a train.'],
  ],
  [
    'ben',
    3,
    '08:40',
    ['sam', 'Pool alert is up for review: https://git.example.com/platform/pull/2214'],
    ['ben', 'Approved, with one nit about the threshold.'],
  ],
  [
    'design',
    2,
    '12:10',
    [
      'layla',
      'Final empty states, with the failure case split out. See the [spec](https://design.example.com/empty-states).',
      { file: 'empty-states-v3.png', react: '🎉4 party-parrot2' },
    ],
    ['ana', 'Ship it.', { reply: true }],
  ],
  [
    'release',
    1,
    '09:30',
    [
      'priya',
      'Staging has run 4.2 for a day with no new errors. Load test results attached.',
      { file: 'load-test-4.2.pdf' },
    ],
    ['sam', 'p95 is down from 410 ms to 260 ms. Nice.', { reply: true, react: '🚀3' }],
    ['ben', 'The rollback drill took 3 minutes, so I am happy.', { reply: true, unread: true }],
  ],
  ['tokyo', 0, '00:20', ['yuki', '本日の deploy、15時以降で問題ありません。よろしくお願いします。', { unread: true }]],
  ['cafe', 0, '01:02', ['jonas', 'The coffee machine is fixed. It was unplugged.', { unread: true, react: '☕7 🤦2' }]],
  [
    'release',
    0,
    '01:15',
    [
      'ana',
      '@sam can you run the **production deploy** today? The plan:\n\n1. Canary at 5% for an hour\n2. Everyone, if the error rate holds',
      { unread: true, drive: '4.2 deploy plan', react: '🚀2' },
    ],
    ['ben', 'I am on call during the deploy, so shout if the canary looks odd.', { reply: true, unread: true }],
  ],
  [
    'ana',
    0,
    '01:40',
    ['ana', 'No rush on the deploy if you are still on the pool alert. Just tell me either way.', { unread: true }],
  ],
  [
    'incidents',
    0,
    '01:50',
    [
      'olga',
      '@sam your new alert fired on staging, exactly as it should: `db_pool_in_use > 80%`',
      { unread: true, react: '✅2' },
    ],
  ],
  [
    'alerts',
    0,
    '00:05',
    [
      'alerts',
      '**Firing:** disk on `db-replica-2` is 91% full. https://status.example.com/alerts/5610',
      { unread: true },
    ],
    ['alerts', '**Resolved:** disk on `db-replica-2` is 64% full.', { unread: true }],
  ],
  [
    'vendors',
    0,
    '00:40',
    ['priya', 'The payment provider has maintenance on Saturday, 02:00 to 04:00 UTC.', { unread: true }],
  ],
  [
    'incidents',
    0,
    '01:30',
    [
      'alerts',
      '@sam **Firing:** the staging database has no free connections. https://status.example.com/alerts/5611',
      { unread: true },
    ],
  ],
  ['ben', 0, '00:55', ['ben', 'Could you swap Thursday on-call with me?', { unread: true }]],
  [
    'design',
    0,
    '00:01',
    ...DESIGN_DEBATE.map(
      (text, turn): Spoken => [(['layla', 'jonas', 'yuki'] as const)[turn % 3] ?? 'layla', text, { unread: true }],
    ),
  ],
];

const pick = (list: string[], index: number): string => list[index % list.length] ?? '';

const DONE = [
  'finished the retry logic',
  'reviewed the search rewrite',
  'fixed the flaky login test',
  'paired on the billing export',
  'cleaned up old feature flags',
  'wrote the migration for `orders`',
  'profiled the slow dashboard',
  'answered support tickets',
  'upgraded the build image',
  'drafted the on-call guide',
  'tracked down a memory leak',
];
const NEXT = [
  'load tests',
  'release notes',
  'the pool alert',
  'code review',
  'the staging deploy',
  'accessibility fixes',
  'interviews',
  'cache invalidation, wish me luck',
  'the quarterly plan',
];
const SERVICES = ['checkout', 'search', 'billing', 'web', 'notifications'];

/** The routine traffic of the weeks before: stand-ups and build reports. */
export function routineScenes(): Scene[] {
  return Array.from({ length: 30 }, (_, index) => index + 1).flatMap((day): Scene[] => [
    [
      'standup',
      day,
      '08:30',
      ...(['ana', 'ben', 'priya', 'olga', 'sam'] as const).map(
        (who, seat): Spoken => [
          who,
          `Yesterday I ${pick(DONE, day * 3 + seat * 2)}. Today: ${pick(NEXT, day * 2 + seat * 4)}.`,
        ],
      ),
    ],
    ...['11:20', '17:45'].map((time, slot): Scene => {
      const build = 460 - day * 2 + slot;
      const outcome = build % 9 === 0 ? '❌ failed its smoke tests on' : '✅ was deployed to';
      return [
        'release',
        day,
        time,
        [
          'bot',
          `Build ${build} of \`${pick(SERVICES, build)}\` ${outcome} staging: https://ci.example.com/builds/${build}`,
        ],
      ];
    }),
  ]);
}
