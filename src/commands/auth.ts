import { type Command, Option } from 'commander';
import { once, wholeNumber } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

export function addAuth(program: Command, run: Run): void {
  const actions = (): Promise<typeof import('./auth-run.ts')> => import('./auth-run.ts');
  const loginExample = 'chatmcp auth login --client-file client_secret.json';
  const auth = withExamples(
    program.command('auth').description('sign in, and manage accounts'),
    loginExample,
    'chatmcp auth status',
  );

  withExamples(
    auth.command('login'),
    loginExample,
    'chatmcp auth login --write',
    'chatmcp auth login --credentials key.json --subject sam@example.com',
  )
    .description('sign in; with no client yet, show how to get one. --timeout sets the wait (default: 10m)')
    .option('--client-file <file>', 'the "Desktop app" OAuth client from Google; remembered', once)
    .option('--write', 'also allow sending, marking and changing notifications')
    .option('--no-browser', 'print the link, and take the redirected address on standard input')
    .option('--port <port>', 'the loopback port to listen on', wholeNumber(1, 65_535))
    .addOption(
      new Option('--credentials <file>', "gcloud's authorized_user file, or a service account key")
        .argParser(once)
        .conflicts(['clientFile', 'port']),
    )
    .option('--subject <email>', 'the person that a service account acts for', once)
    .action(async (flags) => (await actions()).signIn(run, flags));
  withExamples(auth.command('status'), 'chatmcp auth status --json')
    .description('show who is signed in, from where, and with which scopes')
    .action(async () => (await actions()).status(run));
  withExamples(auth.command('switch'), 'chatmcp auth switch sam@example.com')
    .description('make another account the active one')
    .argument('[email]', 'needed when there is more than one to choose from')
    .action(async (email?: string) => (await actions()).switchTo(run, email));
  withExamples(auth.command('token'), 'chatmcp auth token')
    .description('print a fresh access token')
    .action(async () => (await actions()).printToken(run));
  withExamples(auth.command('logout'), 'chatmcp auth logout --revoke')
    .description("delete an account's tokens and cached names")
    .argument('[email]', 'default: the active account')
    .option('--revoke', 'also revoke the grant, for every client in the Cloud project')
    .action(async (email: string | undefined, flags) => (await actions()).signOut(run, email, flags));
}
