import {
  CodeChallengeMethod,
  JWT,
  OAuth2Client,
  type OAuth2ClientOptions,
  type Credentials as Tokens,
} from 'google-auth-library';
import { AppError, messageOf } from '../base/errors.ts';
import { NetworkError } from '../base/http.ts';
import { type JsonObject, objectOf, parseJson, textOf } from '../base/json.ts';
import { wholeText } from '../base/network.ts';
import { excerpt, keepSecret } from '../base/secrets.ts';
import { gcloudLogin, READ_SCOPES, SETUP_LINK, WRITE_SCOPES } from '../model/google.ts';
import type { Identity } from '../model/tools.ts';
import {
  type AccessToken,
  type Account,
  type AuthContext,
  canWrite,
  type Grant,
  loginCommand,
  type OAuthClient,
} from './account.ts';

// The only file that loads google-auth-library, which takes longer than a whole search.

export interface Issued {
  accessToken: AccessToken;
  refreshToken?: string;
  scopes?: string[];
  identity: Identity;
}

/** Who is asking, for the wording of a refusal. */
interface Asker {
  kind: Grant['kind'] | 'code';
  login: string;
  /** What the account was granted. */
  scopes?: string[];
}

function refusal(reply: JsonObject, status: number, { kind, login, scopes = [] }: Asker): AppError {
  const said =
    excerpt([reply.error, reply.error_subtype, reply.error_description].filter(textOf).join(': ')) || `HTTP ${status}`;
  const error = (cause: string, fix: string): AppError => new AppError('setup', `${cause} (${said}).`, fix);
  const gcloud = gcloudLogin([...READ_SCOPES, ...(canWrite({ scopes }) ? WRITE_SCOPES : [])]);
  const renewFirst = kind === 'authorized_user' ? `With your OAuth client's file, run \`${gcloud}\`, then` : 'Run';

  if (/invalid_rapt|rapt_required|reauth/i.test(said)) {
    return error(
      'Your organisation demands a fresh sign-in from time to time',
      `${renewFirst} \`${login}\`. An administrator can exempt trusted apps from this.`,
    );
  }
  if (kind === 'service_account') {
    return error(
      'The service account was refused',
      "Check the key, --subject, this machine's clock, and that domain-wide delegation covers every Chat scope asked for.",
    );
  }
  if (reply.error === 'invalid_grant' && kind !== 'code') {
    return error(
      'The sign-in has expired or was revoked',
      `${renewFirst} \`${login}\`. While an external app is in "Testing", Google ends its sign-ins after seven days: publish it, or make it internal.`,
    );
  }
  if (/_client/.test(said)) {
    return error(
      'The OAuth client was refused',
      `Download its file again, or create one (${SETUP_LINK}), and run \`chatmcp auth login --client-file FILE\`.`,
    );
  }
  return error('The sign-in was refused', `Run \`${login}\`.`);
}

/** Sends the library's requests through our own network layer, to the address in the user's file and no other. */
function transport({ network, signal }: AuthContext, address: URL, asker: Asker): OAuth2ClientOptions {
  async function post(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    // Google takes a token to revoke in the body as well, where no proxy or server log will keep it.
    const body = String(init?.body ?? new URL(String(input)).searchParams);
    keepSecret(...['assertion', 'code', 'code_verifier'].map((field) => new URLSearchParams(body).get(field)));
    const headers = { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' };
    const [status, text] = await network.post(
      { url: address, headers, body, signal },
      async (reply) => [reply.status, await wholeText(reply)] as const,
    );

    const reply = objectOf(parseJson(text));
    keepSecret(...[reply.access_token, reply.refresh_token, reply.id_token].map(textOf));
    // A web page here is a proxy's, and says nothing about the sign-in.
    if (status >= 500 || status === 429 || text.trimStart().startsWith('<'))
      throw new NetworkError('connection', `${address.host} is not available (HTTP ${status}).`);
    if (status >= 300) throw refusal(reply, status, asker);
    return Response.json(reply);
  }
  return {
    // The library would log tokens where its debugging variable is set.
    useAuthRequestParameters: false,
    transporterOptions: { fetchImplementation: post, noProxy: [/./], retryConfig: { shouldRetry: () => false } },
  };
}

/** The library wraps our errors in its own, which carry the request and its secrets. */
function unwrap(error: unknown): never {
  const cause = error instanceof Error ? error.cause : undefined;
  if (cause instanceof AppError) throw cause;
  throw new AppError(
    'setup',
    `The credentials could not be used: ${excerpt(messageOf(error))}.`,
    'Download them again, then run `chatmcp auth login`.',
  );
}

function clientFor(context: AuthContext, client: OAuthClient, asker: Asker, path?: string): OAuth2Client {
  const { clientId, clientSecret, authUri, tokenUri } = client;
  const endpoints = {
    oauth2AuthBaseUrl: authUri,
    oauth2TokenUrl: tokenUri,
    oauth2RevokeUrl: new URL('/revoke', tokenUri),
  };
  return new OAuth2Client({
    clientId,
    clientSecret,
    endpoints,
    ...transport(context, new URL(path ?? tokenUri, tokenUri), asker),
  });
}

/** The ID token came straight from the token address over TLS, so OpenID Connect asks for no check of its signature. */
function identityIn(idToken: unknown): Identity {
  const claims = objectOf(parseJson(Buffer.from(textOf(idToken)?.split('.')[1] ?? '', 'base64url').toString()));
  return { email: textOf(claims.email)?.toLowerCase(), userId: textOf(claims.sub) && `users/${claims.sub}` };
}

function issued(context: AuthContext, tokens: Tokens): Issued {
  const value = textOf(tokens.access_token);
  if (!value)
    throw new AppError(
      'failure',
      'The sign-in server answered without a token.',
      "Check the file's token_uri and any proxy.",
    );
  const expiresAt = tokens.expiry_date ? context.clock.now() + (tokens.expiry_date - Date.now()) : undefined;
  return {
    accessToken: { value, expiresAt },
    refreshToken: textOf(tokens.refresh_token),
    scopes: textOf(tokens.scope)?.split(' ').filter(Boolean),
    identity: identityIn(tokens.id_token),
  };
}

export async function redeem(
  context: AuthContext,
  account: Pick<Account, 'email' | 'grant' | 'scopes'>,
): Promise<Issued> {
  const { grant, email, scopes } = account;
  const asker = { kind: grant.kind, login: loginCommand(account, false), scopes };
  if (grant.kind === 'service_account') {
    const { clientEmail, privateKey, tokenUri } = grant;
    const options = transport(context, new URL(tokenUri), asker);
    const jwt = new JWT({
      ...options,
      email: clientEmail,
      key: privateKey,
      subject: email,
      scopes,
      additionalClaims: { aud: tokenUri },
    });
    return { ...issued(context, await jwt.authorize().catch(unwrap)), refreshToken: undefined };
  }

  const client = clientFor(context, grant.client, asker);
  client.setCredentials({ refresh_token: grant.refreshToken });
  // The library's result hides a replaced refresh token; its event does not.
  let tokens: Tokens = {};
  client.on('tokens', (received) => {
    tokens = { ...received };
  });
  await client.refreshAccessToken().catch(unwrap);
  return issued(context, tokens);
}

export function withIssued(
  account: Account,
  { accessToken, refreshToken, scopes }: Issued,
): Account & { accessToken: AccessToken } {
  const grant = refreshToken ? { ...account.grant, refreshToken } : account.grant;
  return { ...account, grant, accessToken, scopes: scopes ?? account.scopes };
}

export async function refreshAccount(
  context: AuthContext,
  account: Account,
): Promise<Account & { accessToken: AccessToken }> {
  return withIssued(account, await redeem(context, account));
}

export interface ConsentRequest {
  redirectUri: string;
  state: string;
  scopes: string[];
  loginHint?: string;
}

/** The link to the consent page, and the exchange of the code that it ends in. */
export async function beginConsent(
  context: AuthContext,
  oauthClient: OAuthClient,
  { redirectUri, state, scopes, loginHint }: ConsentRequest,
): Promise<{ url: string; exchange(code: string): Promise<Issued> }> {
  const client = clientFor(context, oauthClient, { kind: 'code', login: 'chatmcp auth login' });
  const { codeVerifier, codeChallenge } = await client.generateCodeVerifierAsync();
  const url = client.generateAuthUrl({
    redirect_uri: redirectUri,
    scope: scopes,
    state,
    access_type: 'offline',
    // Google sends a refresh token only when it has shown the consent page.
    prompt: loginHint ? 'consent' : 'select_account consent',
    code_challenge: codeChallenge,
    code_challenge_method: CodeChallengeMethod.S256,
    ...(loginHint && { login_hint: loginHint }),
  });
  async function exchange(code: string): Promise<Issued> {
    const { tokens } = await client.getToken({ code, codeVerifier, redirect_uri: redirectUri }).catch(unwrap);
    return issued(context, tokens);
  }
  return { url, exchange };
}

export async function revoke(context: AuthContext, grant: Extract<Grant, { refreshToken: string }>): Promise<void> {
  const client = clientFor(context, grant.client, { kind: 'code', login: 'chatmcp auth login' }, '/revoke');
  await client.revokeToken(grant.refreshToken).catch(unwrap);
}
