import type { Command } from 'commander';
import { safeLine } from '../../base/safe-text.ts';
import { startsWordOf } from '../../base/text.ts';
import type { Run } from '../shared/run.ts';
import { candidatesFor } from './candidates.ts';
import type { Shell } from './scripts.ts';

/** Splits a command line as a shell would, but for expansions. The last word may be unfinished, inside a quote. */
function splitLine(line: string): { words: string[]; openQuote?: string } {
  const words: string[] = [];
  let word = '';
  let isStarted = false;
  let openQuote: string | undefined;
  for (let index = 0; index < line.length; index++) {
    const character = line.charAt(index);
    const isGap = !openQuote && /\s/.test(character);
    if (isGap && isStarted) words.push(word);
    if (isGap) word = '';
    else if (character === '\\' && openQuote !== "'") word += line.charAt(++index);
    else if (character === openQuote) openQuote = undefined;
    else if (!openQuote && `'"`.includes(character)) openQuote = character;
    else word += character;
    isStarted = !isGap;
  }
  return { words: [...words, word], openQuote };
}

/** bash inserts what it is given as it stands, and names come from other people. */
function quoteForBash(word: string, openQuote: string | undefined): string {
  if (openQuote === "'") return word.replaceAll("'", `'\\''`);
  if (openQuote) return word.replace(/["$`\\]/g, '\\$&').replaceAll('!', `"'!'"`);
  return word.replace(/[^\w@%+=:,./\u0080-\uffff-]/g, '\\$&');
}

/** The answer to a completion script. `replaced` is the part of the last word that bash will replace. */
export function answerCompletion(
  program: Command,
  { system, config }: Run,
  shell: Shell,
  line: string,
  replaced = '',
): string {
  const { words, openQuote } = splitLine(line);
  const last = words.pop() ?? '';
  const [, flag, value] = /^(--[\w-]+)=(.*)$/s.exec(last) ?? [];
  const current = value ?? last;
  const {
    kind,
    words: found,
    isName,
  } = candidatesFor(program, [...words.slice(1), ...(flag ? [flag] : [])], { system, config, current });

  // bash breaks words at characters such as : and @, and replaces only what follows.
  const tail = splitLine((openQuote ?? '') + replaced).words.at(-1) ?? '';
  const kept = shell === 'bash' && current.endsWith(tail) ? current.length - tail.length : 0;
  const starting = found.filter(([word]) => word.toLowerCase().startsWith(current.toLowerCase()));
  // Many a space's name begins with an emoji that nobody can type.
  const within = (): typeof found => found.filter(([word]) => isName && kept === 0 && startsWordOf(word, current));
  const lines = (starting.length > 0 ? starting : within()).map(([word, description]) => {
    const safe = safeLine(word);
    if (shell === 'bash') return `${quoteForBash(safe.slice(kept), openQuote)}\t`;
    return `${shell === 'fish' && flag ? `${flag}=` : ''}${safe}\t${description}`;
  });
  return `${[kind, ...new Set(lines)].join('\n')}\n`;
}
