import type { Command } from 'commander';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

async function open(run: Run, where: string): Promise<void> {
  const { env } = run.system;
  const client = await run.openClient();
  const url = await client.link(where);
  const { hasBrowser, openBrowser } = await import('../auth/browser.ts');
  // The demo's links lead nowhere.
  const opened = !run.flags.demo && !run.flags.dryRun && hasBrowser(env) && (await openBrowser(url, env));
  if (opened && run.output.terminal.isTTY) run.diagnostics.say('Opened in your browser:');
  await run.output.result({ value: { url, opened }, text: url }, run.output.format('table'));
}

export function addOpen(program: Command, run: Run): void {
  withExamples(program.command('open'), 'chatmcp open "Release Train"', 'chatmcp open ana@example.com')
    .summary('open a conversation or message in the browser')
    .description(
      'Open a conversation, thread or message in the browser, and print its link. In the demo, or with no browser, only print it.',
    )
    .argument('<where...>', 'the conversation, thread or message to open')
    .action((words: string[]) => open(run, words.join(' ')));
}
