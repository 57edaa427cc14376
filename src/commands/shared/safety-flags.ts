import type { Command } from 'commander';
import { usageError } from '../../base/errors.ts';

/** The flags that decide whether, where or as whom a write happens. */
const SAFETY_FLAG = /^--(dry-run|demo|read-only|archive|account|endpoint|quota-project|help)(?==|$)/;

/**
 * For a command that writes: refuses a safety flag that was not read as a flag, because it stands after `--` or where
 * another flag's value is missing. `wordsOf` gives the arguments in which one would be a mistake.
 */
export function refuseStraySafetyFlags(command: Command, wordsOf = (args: string[]): string[] => args): Command {
  return command.hook('preAction', (_, acting) => {
    const inWords = safetyFlagIn(wordsOf(acting.args));
    if (inWords) {
      throw usageError(
        `${inWords} stands after --, where it is not a flag, so nothing was done.`,
        'Put it before the --. If it is part of a text, put the whole text in one pair of quotes.',
      );
    }
    const inValues = safetyFlagIn(Object.values(acting.opts()).flat());
    if (inValues) {
      throw usageError(
        `${inValues} was read as the value of the flag before it, so nothing was done.`,
        'Give that flag a value, or leave it out.',
      );
    }
  });
}

function safetyFlagIn(values: unknown[]): string | undefined {
  return values.map((value) => SAFETY_FLAG.exec(String(value))?.[0]).find(Boolean);
}
