import type { Argument, Command, Option } from 'commander';
import { cacheKeyOf, select } from '../../auth/credentials.ts';
import { AccountStore } from '../../auth/store.ts';
import { openCache } from '../../base/cache.ts';
import type { System } from '../../base/system.ts';
import { NameBook } from '../../chat/names/book.ts';
import { nameCache } from '../../chat/names/cache.ts';
import { chooseEndpoint } from '../../model/google.ts';
import { KNOWN_TOOLS } from '../../model/tools.ts';

export interface Candidates {
  kind: 'words' | 'file' | 'folder';
  words: [word: string, description: string][];
  /** The words are names, which may be typed from any of their own words on. */
  isName?: boolean;
}

const TIMES = ['today', 'yesterday', 'monday', '1h', '2d', '7d', '2w'];

/** The names already cached. Completion never asks the service. */
function cachedNames({ env, clock }: System, given: Map<string, string>): NameBook | undefined {
  const selection = select(env, given.get('account'));
  const endpoint = chooseEndpoint(given.get('endpoint'), env);
  return (
    selection && new NameBook(nameCache(openCache(env, clock, cacheKeyOf(selection), endpoint.href), clock).load(), {})
  );
}

/** A flag's or argument's placeholder, such as `<where>`, says what it takes. */
function valuesFor(slot: Option | Argument | undefined, system: System, given: Map<string, string>): Candidates {
  const words = (list: (string | undefined)[] = []): Candidates => ({
    kind: 'words',
    words: list.flatMap((word) => (word ? [[word, '']] : [])),
  });
  if (!slot || slot.argChoices) return words(slot?.argChoices);
  const placeholder = 'flags' in slot ? / <(\w+)>/.exec(slot.flags)?.[1] : slot.name();
  switch (placeholder) {
    case 'file':
    case 'folder':
      return { kind: placeholder, words: [] };
    case 'where':
    case 'name':
      return {
        ...words(cachedNames(system, given)?.conversations.map((known) => known.displayName ?? known.directWith)),
        isName: true,
      };
    case 'person':
      return words(['me', 'apps', ...(cachedNames(system, given)?.people.map((person) => person.email) ?? [])]);
    case 'email':
      return words(new AccountStore(system.env).emails);
    case 'tool':
      return words([...KNOWN_TOOLS.keys()]);
    default:
      return words(placeholder === 'time' ? TIMES : []);
  }
}

/** What could follow `before`, from the command definitions themselves. */
export function candidatesFor(program: Command, system: System, before: string[], current: string): Candidates {
  const given = new Map<string, string>();
  const help = program.createHelp();
  let command = program;
  let options = help.visibleOptions(program);
  let awaiting: Option | undefined;
  let position = 0;

  for (const word of before) {
    const subcommand = command.commands.find((one) => one.name() === word || one.alias() === word);
    if (awaiting) {
      given.set(awaiting.attributeName(), word);
      awaiting = undefined;
    } else if (word.startsWith('-')) {
      awaiting = options.find((option) => option.required && (option.long === word || option.short === word));
    } else if (subcommand) {
      command = subcommand;
      options = [...command.options, ...options];
    } else {
      position++;
    }
  }

  if (awaiting) return valuesFor(awaiting, system, given);
  if (current.startsWith('-')) {
    const flags = options.flatMap(({ long, short, description }) => [short, long].map((flag) => [flag, description]));
    return {
      kind: 'words',
      words: flags.filter((pair): pair is [string, string] => Boolean(pair[0]?.startsWith('--'))),
    };
  }
  if (command.commands.length > 0) {
    return { kind: 'words', words: help.visibleCommands(command).map((one) => [one.name(), one.description()]) };
  }
  const last = command.registeredArguments.at(-1);
  return valuesFor(command.registeredArguments[position] ?? (last?.variadic ? last : undefined), system, given);
}
