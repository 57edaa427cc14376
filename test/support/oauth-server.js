// An OAuth server on loopback that behaves as Google documents, and checks PKCE.
import { createHash, createVerify, generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { SAM, series, space } from './data.js';

export const CLIENT = { client_id: 'made-up.apps.example.com', client_secret: 'made-up-client-secret' };

const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

/** Set `person`, `denies`, `withholds`, `omits`, `expiresIn` or `refusal` to change what happens next. */
export async function startOAuthServer() {
  const codes = new Map();
  const grants = new Map();
  let keys;
  const oauth = {
    person: SAM,
    withholds: [],
    omits: [],
    expiresIn: 3600,
    consents: [],
    tokenRequests: [],
    revoked: [],
    secrets: [CLIENT.client_secret],
    /** The access tokens that still work, and whose they are. */
    live: new Map(),
    close: () => listener.close().closeAllConnections(),
    clientFile: () => ({ installed: { ...CLIENT, auth_uri: `${oauth.url}/auth`, token_uri: `${oauth.url}/token` } }),
    authorizedUser(scope) {
      const token = secret('refresh');
      grants.set(token, { person: oauth.person, scope });
      return {
        type: 'authorized_user',
        ...CLIENT,
        refresh_token: token,
        quota_project_id: 'my-project',
        token_uri: `${oauth.url}/token`,
      };
    },
    serviceAccount() {
      keys = generateKeyPairSync('rsa', { modulusLength: 2048, privateKeyEncoding: { type: 'pkcs8', format: 'pem' } });
      return {
        type: 'service_account',
        client_email: 'robot@example.com',
        private_key: keys.privateKey,
        token_uri: `${oauth.url}/token`,
      };
    },
  };

  function secret(kind) {
    oauth.secrets.push(`${kind}-${randomUUID()}`);
    return oauth.secrets.at(-1);
  }

  function consent(query) {
    oauth.consents.push(query);
    const code = secret('code');
    const scope = query.scope
      .split(' ')
      .filter((one) => !oauth.withholds.some((name) => one.includes(name)))
      .join(' ');
    codes.set(code, { ...query, person: oauth.person, scope });
    return `${query.redirect_uri}/?${new URLSearchParams({ state: query.state, ...(oauth.denies ? { error: 'access_denied' } : { code }) })}`;
  }

  function grantFor(form) {
    if (form.assertion) {
      const [header, claims, signature] = form.assertion.split('.');
      const { sub, scope } = JSON.parse(Buffer.from(claims, 'base64url'));
      return (
        createVerify('RSA-SHA256').update(`${header}.${claims}`).verify(keys.publicKey, signature, 'base64url') && {
          person: { email: sub },
          scope,
        }
      );
    }
    if (form.client_secret !== CLIENT.client_secret) return undefined;
    if (form.grant_type === 'refresh_token') return grants.get(form.refresh_token);
    const asked = codes.get(form.code);
    codes.delete(form.code);
    const challenge = createHash('sha256')
      .update(form.code_verifier ?? '')
      .digest('base64url');
    return (
      asked?.code_challenge_method === 'S256' &&
      asked.code_challenge === challenge &&
      asked.redirect_uri === form.redirect_uri &&
      asked
    );
  }

  function token(form) {
    oauth.tokenRequests.push(form);
    const grant = grantFor(form);
    if (oauth.refusal || !grant) return [oauth.refusal?.status ?? 400, oauth.refusal ?? { error: 'invalid_grant' }];
    const { person, scope } = grant;
    const tokens = { access_token: secret('access'), expires_in: oauth.expiresIn, scope, token_type: 'Bearer' };
    oauth.live.set(tokens.access_token, person.email);
    if (scope.includes('openid'))
      tokens.id_token = `${encode({ alg: 'none' })}.${encode({ email: person.email, sub: person.userId.slice(6) })}.x`;
    if (grant.access_type === 'offline') {
      tokens.refresh_token = secret('refresh');
      grants.set(tokens.refresh_token, { person, scope });
    }
    for (const field of oauth.omits) delete tokens[field];
    return [200, tokens];
  }

  const listener = createServer(async (request, response) => {
    const url = new URL(request.url, oauth.url);
    if (url.pathname === '/auth')
      return response.writeHead(302, { location: consent(Object.fromEntries(url.searchParams)) }).end();
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    if (url.pathname === '/revoke' && grants.delete(form.token)) oauth.revoked.push(form.token);
    const [status, body] = url.pathname === '/token' ? token(form) : [200, {}];
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  oauth.url = `http://127.0.0.1:${listener.address().port}`;
  return oauth;
}

export const CONSENT_LINK = /http:\/\/127\.0\.0\.1:\d+\/auth\?\S+(?=\s)/;

/** Signs in, playing the browser's part. */
export async function signIn(user, oauth, flags = ['--client-file', 'client.json']) {
  writeFileSync(user.path('client.json'), JSON.stringify(oauth.clientFile()));
  const login = user.start(['auth', 'login', ...flags]);
  await fetch((await login.waitFor(CONSENT_LINK))[0]);
  return login.done;
}

/** A signed-out user, and a Chat server that takes only this OAuth server's tokens. */
export async function setUpOAuth(t, options = { conversations: [space('A', 'Ops')], messages: series('A', 2) }) {
  // It needs tsx, which the tests under Wine cannot load.
  const { setUp } = await import('./cli.js');
  const oauth = await startOAuthServer();
  t.after(oauth.close);
  const rig = await setUp(t, { ...options, accepts: (token) => oauth.live.has(token) }, { CHATMCP_TOKEN: '' });
  return { ...rig, oauth };
}
