import { type Command, Option } from 'commander';
import { once, wholeNumber } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

export function addAuth(program: Command, run: Run): void {
  const actions = (): Promise<typeof import('./auth-run.ts')> => import('./auth-run.ts');
  const loginExample = 'chatmcp auth login --client-file client_secret.json';
  const auth = withExamples(
    program.command('auth').summary('sign in and manage accounts').description('Sign in and manage accounts.'),
    loginExample,
    'chatmcp auth status',
  );

  withExamples(
    auth.command('login'),
    loginExample,
    'chatmcp auth login --write',
    'chatmcp auth login --credentials key.json --subject sam@example.com',
  )
    .summary('sign in to a Google account')
    .description(
      'Sign in to a Google account. You need your own OAuth client; if none is set up yet, this explains how to create one. Here --timeout is how long to wait for you to sign in (default: 10m).',
    )
    .option(
      '--client-file <file>',
      'the JSON file of your "Desktop app" OAuth client; remembered for later sign-ins',
      once,
    )
    .option('--write', 'also allow sending, marking and changing notifications')
    .option('--no-browser', 'print the sign-in link, then read the URL that it redirects to from standard input')
    .option('--port <port>', 'listen on this local port for the redirect', wholeNumber(1, 65_535))
    .addOption(
      new Option('--credentials <file>', 'sign in with a gcloud authorized_user file or a service account key')
        .argParser(once)
        .conflicts(['clientFile', 'port']),
    )
    .option('--subject <email>', 'the user that the service account impersonates', once)
    .action(async (flags) => (await actions()).signIn(run, flags));
  withExamples(auth.command('status'), 'chatmcp auth status --json')
    .summary('show the signed-in accounts')
    .description('Show the signed-in accounts, with their type of credentials and their scopes.')
    .action(async () => (await actions()).status(run));
  withExamples(auth.command('switch'), 'chatmcp auth switch sam@example.com')
    .summary('change the active account')
    .description('Change the active account.')
    .argument('[email]', 'the account to switch to; optional if there is only one other')
    .action(async (email?: string) => (await actions()).switchTo(run, email));
  withExamples(auth.command('token'), 'chatmcp auth token')
    .summary('print an access token')
    .description('Print an OAuth access token for the account in use.')
    .action(async () => (await actions()).printToken(run));
  withExamples(auth.command('logout'), 'chatmcp auth logout --revoke')
    .summary('sign out of an account')
    .description('Sign out of an account, and delete its stored tokens and cached names.')
    .argument('[email]', 'the account to sign out of (default: the active one)')
    .option('--revoke', 'also revoke access at Google, which affects every OAuth client in the same Cloud project')
    .action(async (email: string | undefined, flags) => (await actions()).signOut(run, email, flags));
}
