// An export of made-up messages, written straight to its files since fetching a million would take too long.
import { createHash } from 'node:crypto';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mentionOf, message, seeded, space } from '../support/data.js';

const SYLLABLES =
  'a e i o u an ar be ca co con de di en er es fi ge in ing ion is la le li ma me mo ne ni on or pa pro re ri ro se si st ta te ter ti to tra un ve'.split(
    ' ',
  );
const CJK = [...'会議資料確認予定対応障害報告連絡開発検索設定更新完了'];

/** Draws ranks from 0 up to `size`, each as often as Zipf's law has it. */
const zipf = (random, size) => Math.floor((size + 1) ** random()) - 1;

export function madeUpArchive(folder, length, seed) {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const vocabulary = new Set();
  while (vocabulary.size < 100_000)
    vocabulary.add(
      Array.from({ length: 1 + Math.log10(vocabulary.size + 1) / 2 + random() * 2 }, () => pick(SYLLABLES)).join(''),
    );
  const words = [...vocabulary];
  const people = Array.from({ length: 300 }, (_, id) => ({
    userId: `users/${1e14 + id}`,
    displayName: `Person ${words[5000 + id]}`,
    email: `person${id}@example.com`,
    userType: 'HUMAN',
  }));
  const word = () => words[zipf(random, words.length)];
  const touches = [
    () => `**${word()}**`,
    () => `\`${word()}()\``,
    () => `https://example.com/${word()}/${Math.floor(random() * 1e6)}`,
    () => Math.floor(random() * 2 ** 40).toString(16),
    () => mentionOf(pick(people)),
    () => Array.from({ length: 6 }, () => pick(CJK)).join(''),
    () => '🎉',
  ];
  function text() {
    const parts = Array.from({ length: 3 + random() ** 2 * 40 }, () => (random() < 0.02 ? pick(touches)() : word()));
    for (const [planted, share] of [
      ['deploy', 0.5],
      ['connection pool', 0.002],
      ['connection', 0.02],
      ['pool', 0.02],
      ['kafka', 0.01],
      ['zeppelin', 0.00003],
    ])
      if (random() < share) parts.splice(random() * parts.length, 0, planted);
    return `${parts.join(' ')}${pick(['', '.', '?'])}`;
  }

  const rooms = Array.from({ length: 200 }, (_, index) => {
    const conversation = space(`AAAA${1e6 + index}`, `Space ${index}`);
    const digest = createHash('sha256').update(conversation.conversationId).digest('hex').slice(0, 10);
    return { conversation, name: `space-${index}-${digest}`, roots: [], waiting: [], bytes: 0, count: 0 };
  });
  let [made, seconds] = [0, -1e8];
  function flush(room) {
    const lines = room.waiting.splice(0).reverse().join('');
    appendFileSync(join(folder, 'messages', `${room.name}.jsonl`), lines);
    room.bytes += Buffer.byteLength(lines);
  }
  function add(count) {
    for (let room = rooms[0], left = count; left > 0; left--) {
      if (random() < 0.1) room = rooms[zipf(random, rooms.length)];
      seconds += (random() * 2e8) / length;
      const id = (1e15 + made++).toString(36);
      const replyTo = random() < 0.3 ? room.roots.at(-1 - zipf(random, 5)) : undefined;
      if (!replyTo) room.roots = [...room.roots.slice(-5), id];
      const fields = { replyTo, plaintextBody: text(), sender: people[zipf(random, people.length)] };
      room.count++;
      if (
        room.waiting.push(
          `${JSON.stringify(message(room.conversation.conversationId.slice(7), id, seconds, fields))}\n`,
        ) === 5000
      )
        flush(room);
    }
    for (const room of rooms.filter(({ waiting }) => waiting.length > 0)) flush(room);
    for (const { conversation, name, bytes, count } of rooms) {
      const copy = { bytes, count, missing: [], activity: conversation.lastActiveTimestamp };
      writeFileSync(
        join(folder, 'state', `${name}.json`),
        JSON.stringify({ conversationId: conversation.conversationId, copy }),
      );
    }
  }

  for (const name of ['messages', 'state']) mkdirSync(join(folder, name), { recursive: true });
  for (const { conversation } of rooms) conversation.lastActiveTimestamp = '2026-03-01T12:00:00Z';
  writeFileSync(join(folder, 'export.json'), JSON.stringify({ format: 1, listed: true, unfinished: [] }));
  writeFileSync(
    join(folder, 'conversations.jsonl'),
    rooms.map(({ conversation }) => `${JSON.stringify(conversation)}\n`).join(''),
  );
  add(length);
  return { words, add, conversations: rooms.map(({ conversation }) => conversation) };
}
