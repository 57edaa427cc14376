// Every command against a server that misbehaves. FAULT_CASES sets how many cases run, and FAULT_SEED the first.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { makeCertificate, needsOpenssl } from './support/certificate.js';
import { User } from './support/cli.js';
import { BOT, direct, idsOf, message, series, space } from './support/data.js';
import { faultsFor, randomSwitches } from './support/faults.js';
import { casesOf } from './support/length.js';
import { setUpOAuth, signIn } from './support/oauth-server.js';
import { reply } from './support/server.js';
import { dice, randomJumps, simulatedClock } from './support/simulation.js';
import { World } from './support/world/world.js';

const CASES = casesOf('FAULT_CASES', 80, 400);
const FIRST_SEED = Number(process.env.FAULT_SEED ?? 0);
/** Set in the process that runs the cases over TLS. */
const CERTIFICATE = process.env.FAULT_CERTIFICATE;
const TIMEOUT_MS = 60_000 + CASES * 600;

/** When each run begins, by the server's clock. */
const START_SECOND = 30 * 86_400;

/** Where messages take time to be stored, an app has just written one. */
const newWorld = (switches = {}) =>
  new World({
    conversations: [space('A', 'Ops'), space('B', 'Dev'), direct('D')],
    messages: [
      ...series('A', 70),
      ...series('B', 4),
      message('B', 'app', 500, { sender: BOT }),
      message('B', 'r', 600, { replyTo: 'm1' }),
      ...series('D', 2),
      ...(switches.storeDelayMs ? [message('B', 'late', START_SECOND - 1, { sender: BOT })] : []),
    ],
    ...switches,
  });

const LATE = 'spaces/B/messages/late.late';

/** The earliest jump, at second 5, is moved to the start: most runs never wait, and would meet no other. */
function clockFor(world, jumps = []) {
  const offset = START_SECOND - 5;
  const shifted = jumps.map(({ from, to, ms }) => ({ from: from + offset, to: to + offset, ms }));
  const clock = simulatedClock(world, 0, shifted);
  clock.ms += START_SECOND * 1000;
  return clock;
}

const commandsFor = (folder) => [
  ['conversations'],
  ['messages', '-n', '12', '--page-size', '5'],
  ['messages', '--all', '--page-size', '2'],
  ['messages', '--space', 'ops', '--not-from', 'me', '--all'],
  ['messages', 'm1', '-n', '4', '-C', '2'],
  ['messages', '--in', 'Dev', '--all'],
  ['messages', '(m1 OR m2) -m12', '--all'],
  ['messages', '--thorough', '--since', '2026-01-01', '--all'],
  ['read', 'Dev', '--unread'],
  ['read', 'ops', '--all', '--page-size', '8'],
  ['read', 'ana@example.com'],
  ['inbox', '--all'],
  ['inbox', '--all', '--since', '2026-01-01', '--in', 'Dev'],
  ['inbox', '--all', '--mark-read'],
  ['watch', '--since', '2026-01-01', '--for', '1m', '--interval', '20'],
  ['watch', '--since', '2026-01-01', '--once', '--cursor-file', `${folder}/cursor`],
  ['mark', 'read', '--all'],
  ['send', 'Ops', 'hello'],
  ['call', 'send_message', '{"conversationId":"spaces/A","messageText":"hello"}'],
  ['mark', 'read', 'Ops', 'Dev'],
  ['conversations', 'ana', '--all'],
  ['mark', 'unread', 'spaces/B/messages/m1.r'],
  ['members', 'Ops'],
  ['notifications', 'Ops', '--mute'],
  ['tools'],
  ['export', folder],
  ['doctor'],
  ['waiting', '--since', '2026-01-01', '--all'],
  ['messages', '--count', '--page-size', '20'],
  ['read', 'Ops', '--count-by', 'sender'],
  ['reply', 'spaces/B/messages/m1.r', 'hello'],
  ['open', 'Ops'],
  ['send', 'ana@example.com', 'hello'],
  ['inbox', '--in', 'Dev', '--all'],
  ['messages', '--sort', 'oldest', '--regex', '(m[1-6]5|text r)$', '-n', '5'],
  ['messages', '--in', 'Ops', '--in', 'Dev', '--all'],
  ['messages', 'in:Dev OR (in:Ops m1)', '--since', '2026-01-01', '--all'],
  ['threads', '--since', '2026-01-01', '--all', '--full'],
  ['threads', 'm1', '-n', '5'],
];

/** Faults that a run has to get over. A post can get over only those that show it did not happen. */
function recoverableFaults(oauth, isPost) {
  const turnedAway = [reply.error('Quota', 429, { 'retry-after': '1' }), () => oauth.live.clear()];
  const unclear = [
    reply.drop(),
    reply.after(reply.drop()),
    reply.raw(503, ''),
    async (_request, real) => ({ ...(await real()), cutAt: 0.5 }),
  ];
  return [...turnedAway, ...(CERTIFICATE ? [reply.refuse(), reply.goAway()] : []), ...(isPost ? [] : unclear)];
}

function recordsIn(stdout, args, format) {
  const messagesOf = (record) => record.messages ?? record.last ?? record;
  if (format === 'jsonl')
    return stdout
      .split('\n')
      .slice(0, -1)
      .flatMap((line) => (args[0] === 'threads' ? messagesOf(JSON.parse(line)) : JSON.parse(line)));
  const document = stdout ? JSON.parse(stdout) : {};
  if (document.threads) return document.threads.flatMap(messagesOf);
  return (
    (args[0] !== 'export' && (document.messages ?? document.conversations ?? document.memberships ?? document.tools)) ||
    []
  );
}

const identify = (records) => records.map((record) => record.messageId ?? record.conversationId ?? record.name ?? '');

/** Whether a command gives messages in the order in which search does. */
const followsSearch = (args) =>
  args[0] === 'messages' && !['--sort', '--thorough', '--since', '--count'].some((flag) => args.includes(flag));

test(`${CASES} runs against a faulty server are right, or say that they are not`, {
  timeout: TIMEOUT_MS,
}, async (t) => {
  const tls = CERTIFICATE && {
    cert: readFileSync(CERTIFICATE),
    key: readFileSync(join(dirname(CERTIFICATE), 'key.pem')),
  };
  const { server, user, oauth } = await setUpOAuth(t, { tls });
  await signIn(user, oauth, ['--client-file', 'client.json', '--write']);
  function startOver(isCold, switches, jumps) {
    server.reset();
    server.world = newWorld(switches);
    for (const folder of ['out', ...(isCold ? ['cache'] : [])])
      rmSync(user.path(folder), { recursive: true, force: true });
    return clockFor(server.world, jumps);
  }

  const truths = new Map();
  /** What a command gives where nothing goes wrong, and search has this order. */
  async function truthOf(args, order) {
    const key = JSON.stringify([args, order]);
    if (!truths.has(key)) {
      const { code, stdout, stderr } = await user.inProcess([...args, '--json'], { clock: startOver(true, { order }) });
      assert.equal(code, 0, stderr);
      truths.set(key, identify(recordsIn(stdout, args, 'json')));
    }
    return truths.get(key);
  }

  const commands = commandsFor(user.path('out'));
  const exits = {};
  async function runCase(seed) {
    const roll = dice(seed);
    const { random, pick } = roll;
    const args = commands[seed % commands.length];
    const switches = randomSwitches(roll);
    // To fail on a wrong clock is part of doctor's job.
    const jumps = args[0] === 'doctor' ? [] : randomJumps(roll, pick([5, 60]));
    // The order of search decides which hits a limit lets through. With --all, it also depends on how time is cut.
    const order = followsSearch(args) ? switches.order : undefined;
    const truth = await truthOf(args, args.includes('--all') ? undefined : order);
    const isInOrder = !['inbox', 'watch', 'conversations'].includes(args[0]) && !(order && args.includes('--all'));

    const format = pick(['json', 'json', 'json', 'jsonl', 'table', 'markdown', 'csv', 'tsv']);
    const isPost = args.includes('hello') || args[1] === 'send_message';
    const kind = pick(['none', 'recoverable', 'recoverable', 'any', 'any', 'any', 'any']);
    const recoverable = recoverableFaults(oauth, isPost);
    const faults = [...faultsFor(random, pick, oauth), ...(CERTIFICATE ? [reply.refuse(), reply.goAway()] : [])];
    const rate = pick([0.05, 0.2, 0.5, 0.9]);
    // The case before may have left the token dead, which would be one fault more.
    if (kind === 'recoverable') await user.inProcess(['call', 'search_conversations', '{}'], { clock: startOver() });
    const clock = startOver(random() < 0.5, switches, jumps);
    if (kind === 'any')
      server.fail(
        () => random() < rate,
        (...request) => pick(faults)(...request),
      );
    // Two different ones, which is within every limit on retries.
    for (const _ of kind === 'recoverable' ? [1, 2] : []) {
      const [fault] = recoverable.splice(Math.floor(random() * recoverable.length), 1);
      server.fail(() => random() < 0.5, fault, 1);
    }
    const flags = ['--format', format, '--timeout', kind === 'any' ? '0.5' : '30'];
    const { code, stdout, stderr } = await user.inProcess([...args, ...flags], { clock });
    const setting = JSON.stringify({ kind, ...switches, slip: Boolean(switches.slip), jumps });
    const label = `${args.join(' ')} as ${format} exited ${code}\n${setting}\n${stderr}`;
    exits[code] = (exits[code] ?? 0) + 1;

    if (kind !== 'any') assert.equal(code, 0, label);
    const isNameUnsettled = code === 2 && stderr.includes('Cannot tell whom');
    assert.ok(isNameUnsettled || [0, 1, 4, 6, ...(isPost ? [7] : [])].includes(code), label);
    assert.doesNotMatch(stderr, /^\s+at |--verbose for the details/m, label);
    if (code !== 0) assert.match(stderr, /^chatmcp: /m, label);
    if (format === 'table' || format === 'markdown') assert.doesNotMatch(stdout, /undefined|\[object |NaN/, label);

    const posted = server.world.messages.filter(({ plaintextBody }) => plaintextBody === 'hello').length;
    assert.ok(isPost && code === 7 ? posted <= 1 : posted === Number(isPost && code === 0), label);

    if (format.startsWith('json') && (format === 'json' || truth.length > 0)) {
      const found = identify(recordsIn(stdout, args, format));
      // A run may end before the late message can be listed, unless it watches for a minute.
      const usual = found.filter((id) => id !== LATE);
      const arranged = (ids) => (isInOrder ? ids : ids.toSorted());
      if (code === 0 && !stderr.includes('there may be more'))
        assert.deepEqual(arranged(usual), arranged(truth), label);
      if (code === 0 && args.includes('--for') && switches.storeDelayMs) assert.ok(found.includes(LATE), label);
      if (found.every(Boolean)) assert.equal(new Set(found).size, found.length, label);
      if (code !== 0 && format === 'json' && stdout && JSON.parse(stdout).complete) {
        assert.deepEqual([args.at(-1), usual.toSorted()], ['--mark-read', truth.toSorted()], label);
      }
      if (args.includes('--mark-read')) {
        const unread = new Set(idsOf(server.world.unread));
        assert.deepEqual(
          idsOf(server.world.messages).filter((id) => !unread.has(id) && !found.includes(id)),
          [],
          label,
        );
      }
    }
    if (args[0] === 'export') {
      server.reset();
      // Past any wait that the server asked for, and any jump.
      clock.ms += 7_200_000;
      if (code !== 0 || switches.storeDelayMs) assert.equal((await user.inProcess(args, { clock })).code, 0, label);
      const { json } = await user.inProcess(['messages', '--all', '--archive', args[1]], { clock });
      assert.deepEqual(
        [idsOf(json.messages).sort(), json.complete],
        [idsOf(server.world.messages).sort(), true],
        label,
      );
    }
  }

  const failures = [];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + CASES; seed++)
    await runCase(seed).catch((error) => failures.push(`seed ${seed}: ${error.message}`));
  t.diagnostic(`exit codes: ${JSON.stringify(exits)}`);
  assert.ok(failures.length === 0, failures.join('\n\n'));
});

if (!CERTIFICATE) {
  // Node takes a certificate to trust only as it starts, so this needs a process of its own.
  test('the same over TLS and HTTP/2', { ...needsOpenssl, timeout: TIMEOUT_MS }, async (t) => {
    const scratch = new User();
    t.after(() => scratch.remove());
    const { path } = makeCertificate(scratch.home);
    const env = {
      ...process.env,
      NODE_TEST_CONTEXT: undefined,
      NODE_EXTRA_CA_CERTS: path,
      FAULT_CERTIFICATE: path,
      FAULT_CASES: casesOf('FAULT_CASES', 20, 400),
    };
    const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', import.meta.filename], {
      env,
    }).catch((error) => assert.fail(error.stdout + error.stderr));
    t.diagnostic(/exit codes: .*/.exec(stdout)[0]);
  });
}
