import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

export function addSkill(program: Command, run: Run, packageFolder: string): void {
  const command = program
    .command('skill')
    .summary('print the instructions for an agent')
    .description('Print SKILL.md, which tells an agent that has a shell how to use chatmcp.')
    .action(() => run.output.text(readFileSync(join(packageFolder, 'SKILL.md'), 'utf8')));
  withExamples(command, 'chatmcp skill', 'mkdir -p skills/chatmcp && chatmcp skill > skills/chatmcp/SKILL.md');
}
