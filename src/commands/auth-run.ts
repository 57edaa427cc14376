import { type Account, canWrite, SOURCES } from '../auth/account.ts';
import { cacheKeyOf, openCredentials, select, signedOut } from '../auth/credentials.ts';
import { AccountStore } from '../auth/store.ts';
import { clearCache } from '../base/cache.ts';
import { AppError, toAppError, usageError } from '../base/errors.ts';
import type { JsonObject } from '../base/json.ts';
import { isEmail } from '../base/text.ts';
import { chooseEndpoint, shortScope } from '../model/google.ts';
import { deleteUserData, ownersOf } from '../store/user-data.ts';
import { deleteDrafts } from '../ui/draft-store.ts';
import type { Run } from './shared/run.ts';

interface LoginFlags {
  clientFile?: string;
  credentials?: string;
  subject?: string;
  write?: boolean;
  browser: boolean;
  port?: number;
}

/** Someone who adds --demo or --dry-run expects nothing to change. */
function storeToChange(run: Run): AccountStore {
  run.refuseOfflineFlags('This changes your real accounts');
  return new AccountStore(run.system.env);
}

function warnIfOverridden({ system, diagnostics }: Run, email: string): void {
  const selection = select(system.env, undefined);
  if (!selection || ('email' in selection && selection.email === email)) return;
  diagnostics.say(
    `${'token' in selection ? 'CHATMCP_TOKEN' : 'CHATMCP_ACCOUNT'} is set, and overrides the active account until you unset it.`,
  );
}

export async function signIn(run: Run, { browser, subject, ...flags }: LoginFlags): Promise<void> {
  storeToChange(run);
  if (subject && !(flags.credentials && isEmail(subject))) {
    throw usageError(
      '--subject takes an e-mail address, and goes with a service account key.',
      'Use --credentials FILE --subject EMAIL.',
    );
  }
  const { login } = await import('../auth/login.ts');
  const account = await login(run.authContext, {
    ...flags,
    endpoint: chooseEndpoint(run.flags.endpoint, run.system.env),
    email: run.flags.account,
    subject: subject?.toLowerCase(),
    quotaProject: run.flags.quotaProject,
    deadlineMs: run.flags.timeout,
    pasteFrom: browser ? undefined : run.system.stdin,
  });
  run.diagnostics.say(
    `Signed in as ${account.email}${canWrite(account) ? '' : ', with read-only access'}. Try: chatmcp inbox`,
  );
  warnIfOverridden(run, account.email);
}

function describe(
  { email, grant, origin, scopes, quotaProject }: Account,
  active: boolean,
): { value: JsonObject; text: string } {
  const facts = [
    `from: ${SOURCES[grant.kind]}`,
    `for: ${origin}`,
    `scopes: ${scopes.map(shortScope).join(', ') || 'not known'}`,
  ];
  if (quotaProject) facts.push(`quota project: ${quotaProject}`);
  return {
    value: { email, active, source: grant.kind, origin, scopes, quotaProject },
    text: [`${email}${active ? ' (active)' : ''}`, ...facts.map((fact) => `  ${fact}`)].join('\n'),
  };
}

export async function status(run: Run): Promise<void> {
  const { env } = run.system;
  const store = new AccountStore(env);
  const selection = select(env, run.flags.account);
  const email = selection && 'email' in selection ? selection.email : undefined;
  const accounts = store.emails.map((one) => {
    const account = store.tryLoad(one);
    return account
      ? describe(account, one === email)
      : { value: { email: one, active: one === email, damaged: true }, text: `${one} (damaged)` };
  });
  const usesToken = Boolean(selection && !email);
  const current = accounts.find(({ value }) => value.active)?.value;

  if (usesToken || accounts.length > 0 || run.flags.json) {
    await run.output.result({
      value: {
        account: email ?? null,
        source: usesToken ? 'CHATMCP_TOKEN' : (current?.source ?? null),
        scopes: current?.scopes ?? [],
        accounts: accounts.map(({ value }) => value),
      },
      text: [...(usesToken ? ['Using the token in CHATMCP_TOKEN.'] : []), ...accounts.map(({ text }) => text)].join(
        '\n',
      ),
    });
  }
  if (!selection) throw signedOut(env);
  if (email) store.load(email);
}

export async function switchTo(run: Run, typed: string | undefined): Promise<void> {
  const store = storeToChange(run);
  const others = store.emails.filter((one) => one !== store.settings.active);
  const email = typed?.trim().toLowerCase() ?? run.flags.account ?? (others.length === 1 ? others[0] : undefined);
  if (!email && store.emails.length === 0) throw signedOut(run.system.env);
  if (!email) throw usageError('Switch to which account?', `Give one of: ${store.emails.join(', ')}`);
  store.load(email);
  await store.updateSettings({ active: email });
  run.diagnostics.say(`The active account is now ${email}.`);
  warnIfOverridden(run, email);
}

export async function printToken(run: Run): Promise<void> {
  const { policy } = run.config;
  if (policy) throw policy.refusal('printing the token, with which any call could be made');
  await run.output.text(`${await openCredentials(run.authContext, run.flags.account).token()}\n`);
}

async function revokeGrant(run: Run, account: Account | undefined): Promise<void> {
  if (account?.grant.kind === 'service_account') {
    return run.diagnostics.say('A service account has no grant to revoke. Delete its key in the Cloud console.');
  }
  try {
    if (!account) throw new AppError('setup', 'Its file was damaged.', '');
    await (await import('../auth/oauth.ts')).revoke(run.authContext, account.grant);
    run.diagnostics.say('Access was revoked. That covers every client in the Cloud project, on every machine.');
  } catch (error) {
    const { kind, message } = toAppError(error);
    if (/invalid_token/.test(message))
      return run.diagnostics.say('Access had already been revoked, for every client in the Cloud project.');
    throw new AppError(
      kind,
      `Access could not be revoked. ${message}`,
      'Remove the app at https://myaccount.google.com/connections.',
    );
  }
}

export async function signOut(run: Run, typed: string | undefined, flags: { revoke?: boolean }): Promise<void> {
  const { env } = run.system;
  const store = storeToChange(run);
  const { emails } = store;
  const chosen = select({ ...env, CHATMCP_TOKEN: undefined }, typed?.trim() ?? run.flags.account);
  const email = chosen && 'email' in chosen ? chosen.email : emails.length === 1 ? emails[0] : undefined;
  const ready = select(env, undefined);
  if (ready && 'token' in ready) {
    clearCache(env, cacheKeyOf(ready));
    run.diagnostics.say('CHATMCP_TOKEN is set, and is used until you unset it.');
  }
  if (!email && emails.length > 0) throw usageError('Sign out of which account?', `Give one of: ${emails.join(', ')}`);
  if (!email) {
    deleteDrafts(env, 'all');
    return run.diagnostics.say('No account is signed in.');
  }
  if (!emails.includes(email) && email !== store.settings.active) store.load(email);

  const account = store.tryLoad(email);
  await store.remove(email);
  clearCache(env, cacheKeyOf({ email }));
  const owners = ownersOf({ email, userId: account?.userId });
  deleteUserData(env, owners);
  // Those that `send` has left say nothing of whose they are, so they go with the last account.
  deleteDrafts(env, store.emails.length > 0 ? owners : 'all');
  run.diagnostics.say(
    `Signed out of ${email}. Its tokens, cached names, drafts and lists of what is done or put off are deleted.`,
  );
  if (!store.settings.active && store.emails.length > 0) run.diagnostics.say(signedOut(env).fix);
  if (flags.revoke) await revokeGrant(run, account);
}
