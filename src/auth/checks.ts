import { statSync } from 'node:fs';
import { shellWord } from '../base/text.ts';
import { type Check, failedCheck } from '../model/check.ts';
import { missingScopes, READ_SCOPES, shortScope, WRITE_SCOPES } from '../model/google.ts';
import { type Account, type AuthContext, type Credentials, loginCommand, SOURCES } from './account.ts';
import { AccountCredentials, openCredentials } from './credentials.ts';
import { AccountStore } from './store.ts';

function fileModes(store: AccountStore): Check {
  const name = 'file modes';
  if (process.platform === 'win32')
    return { name, status: 'skipped', detail: 'On Windows, an access list decides who can read the folder.' };
  const open = store.paths.filter((path) => (statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o077);
  if (open.length === 0) return { name, status: 'ok', detail: `Only you can read ${store.folder}.` };
  const fix = open.map((path) => `chmod ${path.endsWith('.json') ? 600 : 700} ${shellWord(path)}`).join('\n');
  return { name, status: 'failed', detail: 'Other users can get at the stored sign-in.', fix, kind: 'setup' };
}

function scopes(account: Account): Check {
  const name = 'scopes';
  if (account.scopes.length === 0) return { name, status: 'skipped', detail: 'The sign-in did not list them.' };
  const [read, write] = [READ_SCOPES, WRITE_SCOPES].map((wanted) =>
    missingScopes(wanted, account.scopes).map(shortScope).join(', '),
  );
  if (read) {
    return {
      name,
      status: 'failed',
      detail: `Not granted: ${read}.`,
      fix: `Run \`${loginCommand(account, false)}\` and tick every box.`,
      kind: 'setup',
    };
  }
  if (!write) return { name, status: 'ok', detail: 'Reading and writing are allowed.' };
  return {
    name,
    status: 'note',
    detail: `Reading is allowed. Writing lacks ${write}.`,
    fix: `To send and mark, run \`${loginCommand(account, true)}\`.`,
  };
}

/** The checks of the sign-in, and the credentials if they can be used. */
export async function checkSignIn(
  context: AuthContext,
  accountFlag: string | undefined,
  endpoint: URL,
): Promise<{ checks: Check[]; credentials?: Credentials }> {
  let credentials: Credentials;
  try {
    credentials = openCredentials(context, accountFlag, endpoint);
  } catch (error) {
    return { checks: [failedCheck('credentials', error)] };
  }
  if (!(credentials instanceof AccountCredentials)) {
    const detail = 'Using CHATMCP_TOKEN, which cannot be refreshed and does not show its scopes.';
    return { credentials, checks: [{ name: 'credentials', status: 'ok', detail }] };
  }

  const { email, grant } = credentials.account;
  // Before the refresh, which writes the account's file anew.
  const modes = fileModes(new AccountStore(context.env));
  const refresh = await credentials.refresh().then(
    (): Check => ({ name: 'refresh', status: 'ok', detail: 'A new access token was issued.' }),
    (error: unknown) => failedCheck('refresh', error),
  );
  return {
    credentials: refresh.status === 'ok' ? credentials : undefined,
    checks: [
      { name: 'credentials', status: 'ok', detail: `${email}, from ${SOURCES[grant.kind]}.` },
      modes,
      refresh,
      scopes(credentials.account),
    ],
  };
}
