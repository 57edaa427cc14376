import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { READ_SCOPES } from '../../src/model/google.ts';
import { assertFails, fakeClock, filesIn, ROOT } from '../support/cli.js';
import { ANA, SAM } from '../support/data.js';
import { CONSENT_LINK, setUpOAuth, signIn } from '../support/oauth-server.js';
import { reply } from '../support/server.js';

const accountFile = (user, email = SAM.email) => user.path('config', 'chatmcp', 'accounts', `${email}.json`);
const whoCalled = ({ server, oauth }) => oauth.live.get(server.requests.at(-1).headers.authorization.slice(7));
const save = (user, name, value) => writeFileSync(user.path(name), JSON.stringify(value));

test('login, search, expiry, refresh, a second account and logout, with no secret in any output', async (t) => {
  const rig = await setUpOAuth(t);
  const { user, oauth } = rig;
  const outputs = [];
  const run = async (...args) => outputs[outputs.push(await user.ok([...args, '--verbose'])) - 1];

  outputs.push(await signIn(user, oauth, ['--client-file', 'client.json', '--verbose']));
  assert.deepEqual([outputs[0].code, outputs[0].stdout], [0, '']);
  assert.deepEqual(oauth.consents[0].scope.split(' '), ['openid', 'email', ...READ_SCOPES]);
  assert.deepEqual(
    [statSync(accountFile(user)).mode & 0o777, statSync(dirname(accountFile(user))).mode & 0o777],
    [0o600, 0o700],
  );
  await run('messages');
  assert.deepEqual([whoCalled(rig), oauth.tokenRequests.length], [SAM.email, 1]);

  oauth.live.clear();
  await run('messages');
  await run('messages');
  assert.equal(oauth.tokenRequests.length, 2);

  oauth.person = ANA;
  outputs.push(await signIn(user, oauth, []));
  await run('messages');
  assert.equal(whoCalled(rig), ANA.email);
  await run('messages', '--account', 'Sam@Example.com');
  assert.equal(whoCalled(rig), SAM.email);
  await run('auth', 'switch', SAM.email);
  const { json } = await run('auth', 'status', '--json');
  assert.deepEqual(
    [json.account, json.source, json.accounts.map(({ active }) => active)],
    [SAM.email, 'login', [false, true]],
  );
  await run('doctor');
  assert.equal(oauth.live.get((await user.ok(['auth', 'token'])).stdout.trim()), SAM.email);

  assert.equal(filesIn(user.path('cache', 'chatmcp', 'names')).length, 2);
  assert.match((await run('auth', 'logout', '--revoke')).stderr, /every client in the Cloud project/);
  assert.deepEqual(
    [oauth.revoked.length, filesIn(user.path('cache', 'chatmcp', 'names')).length, filesIn(dirname(accountFile(user)))],
    [1, 1, [accountFile(user, ANA.email)]],
  );
  assertFails(await user.run(['messages']), 4, /auth switch ana@example.com/);

  const everything = outputs.map(({ stdout, stderr }) => stdout + stderr).join('');
  assert.deepEqual(
    oauth.secrets.filter((secret) => everything.includes(secret)),
    [],
  );
});

test('with no client yet it prints the set-up steps', async (t) => {
  const { user } = await setUpOAuth(t);
  assertFails(
    await user.run(['auth', 'login']),
    4,
    /isAgent=true/,
    /AI-powered agent/,
    /CANNOT be ticked later/,
    /--client-file/,
  );
});

test('stray requests and a wrong state are ignored; a pasted address works; a missing browser is no error', async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  save(user, 'client.json', oauth.clientFile());
  for (const isPasted of [true, false]) {
    const flags = ['--client-file', 'client.json', ...(isPasted ? ['--no-browser'] : [])];
    const login = user.start(['auth', 'login', ...flags], { keepInput: true, env: { BROWSER: 'no-such-browser' } });
    const [link] = await login.waitFor(CONSENT_LINK);
    const address = (await fetch(link, { redirect: 'manual' })).headers.get('location');
    for (const path of ['/favicon.ico', '/?code=x&state=wrong', '/?error=access_denied'])
      assert.equal((await fetch(new URL(path, address))).status, 400);
    if (isPasted) login.child.stdin.write(`nonsense\n ${address} \r\n`);
    else await fetch(address);
    assert.equal((await login.done).code, 0);
  }
  assert.equal((await signIn(user, oauth, ['--no-browser'])).code, 0);
  assertFails(await user.run(['auth', 'login', '--timeout', '0.3']), 4, /timed out/);
});

test('denied consent, no refresh token and no Chat scope each fail and save nothing', async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  const cases = [
    [{ denies: true }, /denied/],
    [{ omits: ['refresh_token'] }, /no refresh token/],
    [{ omits: ['id_token'] }, /who signed in/],
    [{ withholds: ['chat.'] }, /No Chat scope/],
  ];
  for (const [behaviour, words] of cases) {
    Object.assign(oauth, { denies: false, omits: [], withholds: [] }, behaviour);
    assertFails(await signIn(user, oauth), 4, words);
    assert.deepEqual(filesIn(dirname(accountFile(user))), []);
  }
});

test('partial scopes are named, a refused call names the login to run, and a later login keeps --write', async (t) => {
  const { server, user, oauth } = await setUpOAuth(t);
  oauth.withholds = ['memberships'];
  assert.match((await signIn(user, oauth)).stderr, /Not granted: chat.memberships.readonly/);
  server.fail(
    'send_message',
    reply.error('Nein', 403, { 'www-authenticate': 'Bearer error="insufficient_scope", scope="x"' }),
  );
  assertFails(await user.run(['send', 'Ops', 'hi']), 4, /`chatmcp auth login --write --account sam@example.com`/);
  await signIn(user, oauth, ['--write']);
  await signIn(user, oauth, []);
  assert.match(oauth.consents.at(-1).scope, /chat.messages.create/);
});

test('a busy port and an unwritable folder fail before the browser opens', async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  save(user, 'client.json', oauth.clientFile());
  const login = ['auth', 'login', '--client-file', 'client.json'];
  assertFails(await user.run([...login, '--port', new URL(oauth.url).port]), 2, /in use/);
  const unwritable = await user.run(login, { env: { XDG_CONFIG_HOME: user.path('client.json') } });
  assertFails(unwritable, 1, /could not be saved/);
  assert.doesNotMatch(unwritable.stderr, /Open this link/);

  mkdirSync(join(accountFile(user), 'in-the-way'), { recursive: true });
  const blocked = await signIn(user, oauth);
  assertFails(blocked, 1, /could not be saved/);
  assert.doesNotMatch(blocked.stderr, /Signed in/);
});

test('a client file works as people save it, and one of the wrong kind is named', async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  const windows = `\ufeff${JSON.stringify(oauth.clientFile(), null, 2).replaceAll('\n', '\r\n')}`;
  for (const encoding of ['utf8', 'utf16le']) {
    writeFileSync(user.path('client secret (1).json'), windows, encoding);
    assert.equal((await signIn(user, oauth, ['--client-file', 'client secret (1).json'])).code, 0);
  }
  const { installed } = oauth.clientFile();
  const wrong = [
    [{ web: installed }, /"Web application".*"Desktop app"/],
    [oauth.authorizedUser(''), /--credentials/],
    [{ type: 'service_account' }, /service account key/],
    [{ name: 'x' }, /some other JSON file/],
    [{ installed: { ...installed, token_uri: 'http://example.com/token' } }, /token_uri.*not an HTTPS or loopback/],
    ['text', /not a JSON file/],
  ];
  for (const [file, words] of wrong) {
    save(user, 'wrong.json', file);
    assertFails(await user.run(['auth', 'login', '--client-file', 'wrong.json']), 2, words);
  }
});

test("gcloud's file brings its quota project, and a service account acts for its subject", async (t) => {
  const rig = await setUpOAuth(t);
  const { server, user, oauth } = rig;
  save(user, 'adc.json', oauth.authorizedUser(['openid', ...READ_SCOPES].join(' ')));
  await user.ok(['auth', 'login', '--credentials', 'adc.json']);
  await user.ok(['conversations']);
  assert.equal(server.requests.at(-1).headers['x-goog-user-project'], 'my-project');

  oauth.live.clear();
  oauth.refusal = { error: 'invalid_grant' };
  assertFails(
    await user.run(['conversations']),
    4,
    /gcloud auth application-default login --client-id-file=\S+ --scopes=\S*cloud-platform\S*chat\.messages\.readonly/,
  );
  oauth.refusal = undefined;

  save(user, 'key.json', oauth.serviceAccount());
  assertFails(await user.run(['auth', 'login', '--credentials', 'key.json']), 2, /--subject/);
  await user.ok(['auth', 'login', '--credentials', 'key.json', '--subject', ANA.email]);
  oauth.live.clear();
  await user.ok(['conversations']);
  assert.equal(whoCalled(rig), ANA.email);
});

test('CHATMCP_TOKEN beats the active account, --account beats both, and nothing else is looked at', async (t) => {
  const rig = await setUpOAuth(t);
  const { user, oauth } = rig;
  save(user, 'adc.json', oauth.authorizedUser(READ_SCOPES.join(' ')));
  assertFails(
    await user.run(['conversations'], { env: { GOOGLE_APPLICATION_CREDENTIALS: user.path('adc.json') } }),
    4,
    /not signed in/,
  );
  await signIn(user, oauth);
  oauth.live.set('ready-token', 'the token');
  const env = { CHATMCP_TOKEN: 'ready-token' };
  await user.ok(['conversations'], { env });
  assert.equal(whoCalled(rig), 'the token');
  await user.ok(['conversations', '--account', SAM.email], { env });
  assert.equal(whoCalled(rig), SAM.email);
});

test('an account is never sent to another endpoint', async (t) => {
  const [{ user, oauth }, { server: other }] = [await setUpOAuth(t), await setUpOAuth(t)];
  await signIn(user, oauth);
  assertFails(await user.run(['messages', '--endpoint', other.url]), 4, /is not sent to/);
  assert.equal(other.requests.length, 0);
});

test('a fresh token is used without loading google-auth-library', async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  await signIn(user, oauth);
  writeFileSync(
    user.path('spy.cjs'),
    "process.on('exit', () => process.stderr.write(Object.keys(require.cache).join()));",
  );
  const loaded = async () =>
    (await user.ok(['messages'], { env: { NODE_OPTIONS: `--require ${user.path('spy.cjs')}` } })).stderr;
  assert.doesNotMatch(await loaded(), /node_modules/);
  oauth.live.clear();
  assert.match(await loaded(), /google-auth-library/);
});

test('refreshes when the expiry is unknown, in the middle of a watch, and only once after a 401', async (t) => {
  const { server, user, oauth } = await setUpOAuth(t);
  oauth.omits = ['expires_in'];
  await signIn(user, oauth);
  oauth.omits = [];
  await user.ok(['messages']);
  assert.equal(oauth.tokenRequests.length, 2);
  assert.equal((await user.inProcess(['watch', '--for', '3h', '--interval', '10m'], { clock: fakeClock() })).code, 0);
  assert.equal(oauth.tokenRequests.length, 5);

  server.accepts = () => false;
  assertFails(await user.run(['conversations']), 4, /auth login --account sam@example.com/);
  assert.equal(oauth.tokenRequests.length, 6);
});

test('twelve processes that refresh at once all succeed', async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  oauth.expiresIn = 1;
  await signIn(user, oauth);
  oauth.expiresIn = 3600;
  const results = await Promise.all(Array.from({ length: 12 }, () => user.run(['messages'])));
  assert.deepEqual(
    results.map(({ code, stderr }) => [code, stderr]),
    Array(12).fill([0, '']),
  );
  assert.deepEqual(filesIn(dirname(accountFile(user))), [accountFile(user)]);
  assert.ok(oauth.live.has(JSON.parse(readFileSync(accountFile(user), 'utf8')).accessToken.value));
});

test('invalid_grant and invalid_rapt each get their explanation, with no retry', async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  oauth.expiresIn = 1;
  await signIn(user, oauth);
  const refusals = [
    [{ error: 'invalid_grant' }, /"Testing".*seven days/],
    [{ error: 'invalid_grant', error_subtype: 'invalid_rapt' }, /organisation demands/],
  ];
  for (const [refusal, words] of refusals) {
    Object.assign(oauth, { refusal, tokenRequests: [] });
    assertFails(await user.run(['messages']), 4, words);
    assert.equal(oauth.tokenRequests.length, 1);
  }
  oauth.refusal = { status: 503 };
  assertFails(await user.inProcess(['conversations']), 6, /not available/);
});

test('damaged files never block login, logout or help', async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  const damage = () => {
    for (const file of filesIn(user.path('config'))) writeFileSync(file, '{"format":1,');
  };
  await signIn(user, oauth);
  writeFileSync(accountFile(user), '\0');
  assertFails(await user.run(['messages']), 4, /is damaged/, /auth login/);
  damage();
  await user.ok(['--help']);
  assert.equal((await signIn(user, oauth)).code, 0);
  damage();
  await user.ok(['auth', 'logout']);
  assert.deepEqual(filesIn(dirname(accountFile(user))), []);
});

test('accounts stored in format 1 still open', async (t) => {
  const { user } = await setUpOAuth(t);
  cpSync(join(ROOT, 'test/fixtures/accounts-format-1'), user.path('config', 'chatmcp'), { recursive: true });
  const { json } = await user.ok(['auth', 'status']);
  assert.deepEqual(
    json.accounts.map(({ email, source }) => [email, source]),
    [
      [ANA.email, 'service_account'],
      ['ben@example.com', 'authorized_user'],
      [SAM.email, 'login'],
    ],
  );
  assert.equal((await user.ok(['auth', 'token'])).stdout, 'made-up-access-token\n');
});
