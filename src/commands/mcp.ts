import type { Command } from 'commander';
import { usageError } from '../base/errors.ts';
import { loadConfig } from '../chat/config/config.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

async function serveMcp(run: Run, mayWrite: boolean): Promise<void> {
  const { system, flags, diagnostics, output } = run;
  const { format = 'compact', json, jq, fields } = flags;
  if (format !== 'compact' || json || jq || fields)
    throw usageError('`mcp` always answers in the compact format.', 'Leave out --format, --json, --jq and --fields.');
  if (flags.maxChars) output.format();
  if (flags.demo) diagnostics.say('Demo: this is made-up sample data.');
  if (system.stdin.isTTY) diagnostics.say('Waiting for an MCP host on standard input. Ctrl-C stops.');

  const { serve } = await import('../server/serve.ts');
  await serve({
    system,
    clientSettings: async () => ({
      ...run.clientSettings,
      config: await loadConfig(system.env, flags.readOnly),
      // Nobody watches what an agent spends, so any long call stops short of the day's quota.
      isBulk: true,
    }),
    setting: output.setting('compact'),
    mayWrite,
    isMadeUp: Boolean(flags.demo),
    onError: (error) => diagnostics.say(`chatmcp: ${error.message}`),
  });
}

export function addMcp(program: Command, run: Run): void {
  const command = program
    .command('mcp')
    .summary('serve Chat to an agent that has no shell')
    .description(
      'Serve the tools search, read, threads, inbox and waiting to an MCP host, over standard input and output. The policy, --archive and --demo apply. Add it to the host as: {"mcpServers": {"chat": {"command": "chatmcp", "args": ["mcp"]}}}',
    )
    .option('--write', 'also serve the tool send')
    .action(({ write = false }: { write?: boolean }) => serveMcp(run, write));
  withExamples(command, 'chatmcp mcp', 'chatmcp mcp --write --max-chars 20000', 'chatmcp mcp --demo');
}
