import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { AppError, usageError } from '../base/errors.ts';
import { excerpt, keepSecret } from '../base/secrets.ts';
import { withDeadline } from '../base/system.ts';
import { MINUTE_MS } from '../base/time.ts';
import {
  gcloudLogin,
  IDENTITY_SCOPES,
  missingScopes,
  READ_SCOPES,
  SETUP_LINK,
  shortScope,
  WRITE_SCOPES,
} from '../model/google.ts';
import { type Account, type AuthContext, loginCommand, type OAuthClient } from './account.ts';
import { openBrowser } from './browser.ts';
import { readClientFile, readCredentialsFile } from './key-files.ts';
import { beginConsent, type Issued, redeem, withIssued } from './oauth.ts';
import { listenForRedirect } from './redirect.ts';
import { AccountStore } from './store.ts';

const DEADLINE_MS = 10 * MINUTE_MS;

const SETUP_STEPS = `You need to create your own. It takes about two minutes:

  1. Open this link. It enables the APIs and creates a "Desktop app" client:
     ${SETUP_LINK}
  2. Make sure that "Use this client for an AI-powered agent" is ticked.
     The service rejects other clients, and the box CANNOT be ticked later.
  3. Download the client's JSON file, and run:
     chatmcp auth login --client-file FILE

To look around first, run: chatmcp --demo inbox`;

export interface LoginOptions {
  endpoint: URL;
  /** Whom to sign in, where the user said. */
  email?: string;
  clientFile?: string;
  credentials?: string;
  subject?: string;
  quotaProject?: string;
  write?: boolean;
  port?: number;
  /** Where to read a pasted address from, in place of opening a browser. */
  pasteFrom?: Readable;
  deadlineMs?: number;
}

/** Until the browser comes back it is not known who is signing in, so what any candidate had is asked for again. */
function scopesToAsk(store: AccountStore, candidates: string[], write: boolean | undefined): string[] {
  const had = candidates.flatMap((email) => store.tryLoad(email)?.scopes ?? []);
  return [...READ_SCOPES, ...WRITE_SCOPES.filter((scope) => write || had.includes(scope))];
}

async function consent(
  context: AuthContext,
  client: OAuthClient,
  scopes: string[],
  options: LoginOptions,
): Promise<Issued> {
  const { notify } = context;
  const redirect = await listenForRedirect(options.port ?? 0);
  const pasted = options.pasteFrom && createInterface({ input: options.pasteFrom, terminal: false });
  pasted?.on('line', (line) => {
    if (line.trim() && !redirect.offer(line))
      notify("That is not this sign-in's address. Paste all of it, from http://127.0.0.1 on.");
  });
  try {
    const request = {
      redirectUri: redirect.uri,
      state: redirect.state,
      scopes: [...IDENTITY_SCOPES, ...scopes],
      loginHint: options.email,
    };
    const { url, exchange } = await beginConsent(context, client, request);
    notify(`Open this link to sign in:\n\n${url}\n`);
    if (pasted) notify('If the browser ends on a page that does not load, paste its address here.');
    else openBrowser(url, context.env);

    const late = (): Error =>
      new AppError('setup', 'The sign-in timed out.', 'Run `chatmcp auth login` again; over SSH, add --no-browser.');
    const query = await withDeadline(context.signal, options.deadlineMs ?? DEADLINE_MS, late, () => redirect.arrival);
    const code = query.get('code');
    if (code) return await exchange(code);
    throw new AppError(
      'setup',
      `Access was denied on the consent page (${excerpt(query.get('error') ?? '')}).`,
      'Run `chatmcp auth login` again and allow it. An app in "Testing" needs you as a test user, and an administrator can block it.',
    );
  } finally {
    pasted?.close();
    redirect.close();
  }
}

async function throughBrowser(
  context: AuthContext,
  store: AccountStore,
  options: LoginOptions,
): Promise<[Account, string[]]> {
  const previous = options.email ? store.tryLoad(options.email)?.grant : undefined;
  const remembered = previous?.kind === 'login' ? previous.client : store.settings.client;
  const client = options.clientFile ? await readClientFile(options.clientFile) : remembered;
  if (!client) throw new AppError('setup', 'There is no OAuth client to sign in with yet.', SETUP_STEPS);
  keepSecret(client.clientSecret);
  await store.prepare();
  // A client that has worked is replaced only by another that has.
  if (!remembered) await store.updateSettings({ client });

  const scopes = scopesToAsk(store, options.email ? [options.email] : store.emails, options.write);
  const issued = await consent(context, client, scopes, options);
  const { refreshToken, identity } = issued;
  if (!refreshToken) {
    throw new AppError(
      'setup',
      'Google sent no refresh token, so the sign-in would last only an hour. Nothing was saved.',
      'Remove the app at https://myaccount.google.com/connections, then run `chatmcp auth login` again.',
    );
  }
  if (!identity.email) {
    throw new AppError(
      'setup',
      'Google did not say who signed in. Nothing was saved.',
      'Run `chatmcp auth login` again, and let it see your e-mail address.',
    );
  }
  const grant = { kind: 'login', client, refreshToken } as const;
  return [
    withIssued({ ...identity, email: identity.email, origin: options.endpoint.origin, grant, scopes }, issued),
    scopes,
  ];
}

async function fromFile(
  context: AuthContext,
  store: AccountStore,
  path: string,
  options: LoginOptions,
): Promise<[Account, string[]]> {
  const { grant, quotaProject, email: emailInFile } = await readCredentialsFile(path);
  const isDelegated = grant.kind === 'service_account';
  if (isDelegated !== Boolean(options.subject)) {
    throw isDelegated
      ? usageError('A service account has to act for a person.', 'Add --subject EMAIL.')
      : usageError('--subject goes with a service account key.', 'Leave it out.');
  }
  await store.prepare();

  const asked = scopesToAsk(store, options.subject ? [options.subject] : [], options.write);
  const draft = {
    email: options.subject ?? '',
    origin: options.endpoint.origin,
    grant,
    quotaProject,
    scopes: isDelegated ? asked : [],
  };
  const issued = await redeem(context, draft);
  const email = options.subject ?? issued.identity.email ?? emailInFile ?? options.email;
  if (!email) throw new AppError('setup', `${path} does not say whose credentials these are.`, 'Add --account EMAIL.');
  return [withIssued({ ...draft, email, userId: isDelegated ? undefined : issued.identity.userId }, issued), asked];
}

/** Signs in, stores the account and makes it the active one. */
export async function login(context: AuthContext, options: LoginOptions): Promise<Account> {
  const store = new AccountStore(context.env);
  const [account, asked] = options.credentials
    ? await fromFile(context, store, options.credentials, options)
    : await throughBrowser(context, store, options);

  const missing = account.scopes.length > 0 ? missingScopes(asked, account.scopes) : [];
  const again =
    account.grant.kind === 'authorized_user'
      ? `With your OAuth client's file, run \`${gcloudLogin(asked)}\` and sign in again.`
      : `Run \`${loginCommand(account, asked.length > READ_SCOPES.length)}\` and tick every box.`;
  if (missing.length === asked.length) {
    throw new AppError(
      'setup',
      `No Chat scope was granted (${missing.map(shortScope).join(', ')}), so nothing was saved.`,
      again,
    );
  }

  const previous = store.tryLoad(account.email);
  const keptProject = previous?.grant.kind === account.grant.kind ? previous.quotaProject : undefined;
  account.quotaProject = options.quotaProject ?? account.quotaProject ?? keptProject;
  await store.save(account);
  await store.updateSettings({
    active: account.email,
    ...(account.grant.kind === 'login' && { client: account.grant.client }),
  });
  if (missing.length > 0) {
    context.notify(
      `Not granted: ${missing.map(shortScope).join(', ')}. Commands that need these scopes will fail.\n${again}`,
    );
  }
  return account;
}
