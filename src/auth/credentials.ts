import { AppError, hasKind, messageOf, usageError } from '../base/errors.ts';
import { keepSecret } from '../base/secrets.ts';
import type { Env } from '../base/system.ts';
import { shellWord } from '../base/text.ts';
import { MINUTE_MS } from '../base/time.ts';
import { type Account, type AuthContext, type Credentials, loginCommand, projectOf } from './account.ts';
import { AccountStore } from './store.ts';

/** Long enough for a request to arrive, and for a clock that is a little out. */
const EXPIRY_MARGIN_MS = 2 * MINUTE_MS;

export type Selection = { token: string } | { email: string };

export const cacheKeyOf = (selection: Selection): string =>
  'token' in selection ? `token ${selection.token}` : `account ${selection.email}`;

/** `--account`, then CHATMCP_TOKEN, then CHATMCP_ACCOUNT, then the active account. Nowhere else is looked. */
export function select(env: Env, accountFlag: string | undefined): Selection | undefined {
  const token = env.CHATMCP_TOKEN?.trim().replace(/^bearer\s+/i, '');
  keepSecret(token);
  if (token && !accountFlag) return { token };
  const email = accountFlag || env.CHATMCP_ACCOUNT?.trim() || new AccountStore(env).settings.active;
  return email ? { email: email.toLowerCase() } : undefined;
}

export function signedOut(env: Env): AppError {
  const [stored] = new AccountStore(env).emails;
  const fix = stored
    ? `Run \`chatmcp auth switch ${shellWord(stored)}\` or \`chatmcp auth login\``
    : 'Run `chatmcp auth login`';
  return new AppError(
    'setup',
    stored ? 'No account is active.' : 'You are not signed in.',
    `${fix}, or add --demo to try sample data.`,
  );
}

function readyToken(token: string): Credentials {
  if (!/^[\x21-\x7e]+$/.test(token)) {
    throw usageError(
      'CHATMCP_TOKEN holds spaces, line breaks or other characters that no token has.',
      'Set it to the access token alone.',
    );
  }
  return {
    identity: {},
    cacheKey: cacheKeyOf({ token }),
    token: async () => token,
    renew: async () => false,
    loginCommand: () => undefined,
  };
}

/** An account's tokens. Processes that refresh at once each get a good token, so they need no lock. */
export class AccountCredentials implements Credentials {
  account: Account;
  readonly identity: Credentials['identity'];
  readonly quotaProject: string | undefined;
  readonly ownProject: string;
  readonly cacheKey: string;
  readonly #context: AuthContext;
  readonly #store: AccountStore;
  #refreshing: Promise<string> | undefined;
  #refreshedMs = Number.NEGATIVE_INFINITY;
  #refusedMs = Number.POSITIVE_INFINITY;

  constructor(context: AuthContext, email: string) {
    this.#context = context;
    this.#store = new AccountStore(context.env);
    this.account = this.#store.load(email);
    this.identity = { email, userId: this.account.userId };
    this.quotaProject = this.account.quotaProject;
    this.ownProject = projectOf(this.account.grant);
    this.cacheKey = cacheKeyOf({ email });
  }

  async token(): Promise<string> {
    const { value, expiresAt = 0 } = this.account.accessToken ?? {};
    const now = this.#context.clock.now();
    // A token of short or unknown life is not refreshed for every request: a 401 will tell.
    const isFresh =
      now < expiresAt - EXPIRY_MARGIN_MS || (now - this.#refreshedMs < MINUTE_MS && now < (expiresAt || now + 1));
    return value && isFresh ? value : this.refresh();
  }

  async renew(refused: string): Promise<boolean> {
    if (this.account.accessToken?.value === refused) this.account = { ...this.account, accessToken: undefined };
    return true;
  }

  loginCommand(write: boolean): string {
    return loginCommand(this.account, write);
  }

  /** Requests that need a token at once share one refresh, and a grant that was refused is left alone for a minute. */
  refresh(): Promise<string> {
    if (this.#context.clock.now() - this.#refusedMs >= MINUTE_MS) {
      this.#refreshing = undefined;
      this.#refusedMs = Number.POSITIVE_INFINITY;
    }
    this.#refreshing ??= this.#refreshAndSave().then(
      (token) => {
        this.#refreshing = undefined;
        return token;
      },
      (error: unknown) => {
        if (hasKind(error, 'setup')) this.#refusedMs = this.#context.clock.now();
        else this.#refreshing = undefined;
        throw error;
      },
    );
    return this.#refreshing;
  }

  async #refreshAndSave(): Promise<string> {
    const { refreshAccount } = await import('./oauth.ts');
    const { email, origin } = this.account;
    // Another process may have signed in again since this one started.
    const stored = this.#store.load(email);
    const before = stored.origin === origin ? stored : this.account;
    const refreshed = await refreshAccount(this.#context, before);
    this.account = refreshed;
    this.#refreshedMs = this.#context.clock.now();

    // A sign-in or sign-out that happened meanwhile has the last word.
    if (JSON.stringify(this.#store.tryLoad(email)?.grant) === JSON.stringify(before.grant)) {
      await this.#store.save(refreshed).catch((error: unknown) => this.#context.notify(messageOf(error)));
    }
    return refreshed.accessToken.value;
  }
}

/** With `endpoint`, refuses an account that signed in for another. */
export function openCredentials(context: AuthContext, accountFlag: string | undefined, endpoint?: URL): Credentials {
  const selection = select(context.env, accountFlag);
  if (!selection) throw signedOut(context.env);
  if ('token' in selection) return readyToken(selection.token);

  const credentials = new AccountCredentials(context, selection.email);
  const { email, origin } = credentials.account;
  if (!endpoint || endpoint.origin === origin) return credentials;
  throw new AppError(
    'setup',
    `${email} signed in for ${origin}, so its token is not sent to ${endpoint.origin}.`,
    `Check --endpoint and CHATMCP_ENDPOINT, or sign in for this one: chatmcp auth login --endpoint ${shellWord(endpoint.href)}`,
  );
}
