import type { Argument, Command, Option } from 'commander';
import { cacheKeyOf, select } from '../../auth/credentials.ts';
import { AccountStore } from '../../auth/store.ts';
import { openCache } from '../../base/cache.ts';
import type { System } from '../../base/system.ts';
import { cacheSourceOf } from '../../chat/backend.ts';
import type { Config } from '../../chat/config/config.ts';
import { NameBook } from '../../chat/directory/book.ts';
import { nameCache } from '../../chat/directory/cache.ts';
import { HandleBook } from '../../chat/directory/handle-book.ts';
import { chooseEndpoint } from '../../model/google.ts';
import { CHOICE_TERMS } from '../../model/query/parse.ts';
import { CONVERSATION_TYPES, placeName } from '../../model/records.ts';
import { KNOWN_TOOLS } from '../../model/tools.ts';
import { FIELD_NAMES, OUTCOME_FIELDS, POSTED_FIELDS, WAITING_FIELDS } from '../../output/field-names.ts';

export interface Candidates {
  kind: 'words' | 'file' | 'folder';
  words: [word: string, description: string][];
  /** The words are names, which may be typed from any of their own words on. */
  isName?: boolean;
}

const TIMES = ['today', 'yesterday', 'monday', '1h', '2d', '7d', '2w'];

const MOST_HANDLES = 50;

/** What has been typed so far, and where. */
export interface Typing {
  system: System;
  config: Config;
  current: string;
}

type Given = Map<string, string>;

/** The names already cached. Completion never asks the service. */
function cachedNames({ system: { env, clock }, config }: Typing, given: Given): NameBook | undefined {
  const selection = given.has('demo') ? undefined : select(env, given.get('account'));
  const source = cacheSourceOf(chooseEndpoint(given.get('endpoint'), env), config.policy);
  return selection && new NameBook(nameCache(openCache(env, clock, cacheKeyOf(selection), source), clock).load(), {});
}

/** The handles shown most recently, each with its conversation where that is known. */
function handles(typing: Typing, given: Given): Candidates {
  const { system, config, current } = typing;
  const offline = ['demo', 'archive'].find((flag) => given.has(flag));
  const selection = offline ? undefined : select(system.env, given.get('account'));
  const owner = offline ?? (selection ? cacheKeyOf(selection) : 'token');
  const names = cachedNames(typing, given);
  const found = new Map<string, string>();
  for (const [handle, { conversationId: id }] of new HandleBook(system.env, system.clock, owner).starting(
    current.toLowerCase(),
  )) {
    if (config.policy?.mayRead(id) ?? true) found.set(handle, names?.knows(id) ? placeName(id, names) : '');
    if (found.size >= MOST_HANDLES) break;
  }
  return { kind: 'words', words: [...found] };
}

const words = (list: (string | undefined)[] = []): Candidates => ({
  kind: 'words',
  words: list.flatMap((word) => (word ? [[word, '']] : [])),
});

function places(typing: Typing, given: Given, isWhere: boolean): Candidates {
  if (isWhere && typing.current.startsWith('%')) return handles(typing, given);
  const book = cachedNames(typing, given);
  const names = book?.conversations.flatMap(({ conversationId, displayName, directWith, conversationType }) => {
    const person = conversationType === CONVERSATION_TYPES.dm ? book.conversation(conversationId).participants : '';
    return displayName ?? (isWhere ? [directWith, person] : []);
  });
  return { ...words([...(isWhere ? typing.config.aliases.keys() : []), ...(names ?? [])]), isName: true };
}

function queryWords({ config }: Typing): string[] {
  return [...CHOICE_TERMS, ...[...config.searches.keys()].map((name) => `search:${name}`)];
}

/** What the records of each command have. */
const FIELDS_OF: Record<string, string[]> = {
  inbox: [...FIELD_NAMES.messages, 'mentionsMe'],
  waiting: WAITING_FIELDS,
  later: WAITING_FIELDS,
  messages: [...FIELD_NAMES.messages, 'hit', 'stretch'],
  read: FIELD_NAMES.messages,
  watch: FIELD_NAMES.messages,
  threads: FIELD_NAMES.threads,
  conversations: FIELD_NAMES.conversations,
  members: FIELD_NAMES.memberships,
  tools: FIELD_NAMES.tools,
  send: POSTED_FIELDS,
  reply: POSTED_FIELDS,
  ask: OUTCOME_FIELDS,
};

/** The last of a list of fields. Those inside another come once its dot has been typed. */
function fields(command: Command, { current }: Typing, given: Given): Candidates {
  const done = current.slice(0, current.lastIndexOf(',') + 1);
  const depthOf = (field: string): number => field.split('.').length;
  // Before the command is named, messages are the likeliest.
  const ofRecords = command.parent ? FIELDS_OF[command.name()] : FIELD_NAMES.messages;
  const names = given.has('count-by') ? ['key', 'label', 'count'] : ofRecords;
  const offered = names?.filter(
    (name) => depthOf(name) <= depthOf(current.slice(done.length)) && !done.split(',').includes(name),
  );
  return words(offered?.map((name) => done + name));
}

/** A flag's or argument's placeholder, such as `<where>`, says what it takes. */
function valuesFor(slot: Option | Argument | undefined, typing: Typing, given: Given): Candidates {
  if (!slot || slot.argChoices) return words(slot?.argChoices);
  const placeholder = 'flags' in slot ? / <(\w+)>/.exec(slot.flags)?.[1] : slot.name();
  switch (placeholder) {
    case 'file':
    case 'folder':
      return { kind: placeholder, words: [] };
    case 'where':
    case 'name':
      return places(typing, given, placeholder === 'where');
    case 'person':
      return words(['me', 'apps', ...(cachedNames(typing, given)?.people.map((person) => person.email) ?? [])]);
    case 'query':
      return words(typing.current ? queryWords(typing) : []);
    case 'email':
      return words(new AccountStore(typing.system.env).emails);
    case 'tool':
      return words([...KNOWN_TOOLS.keys()]);
    default:
      return words(placeholder === 'time' ? TIMES : []);
  }
}

/** What could follow `before`, from the command definitions themselves. */
export function candidatesFor(program: Command, before: string[], typing: Typing): Candidates {
  const given: Given = new Map();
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
      const [, name, value = ''] = /^--([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
      if (name) given.set(name, value);
      awaiting = options.find((option) => option.required && (option.long === word || option.short === word));
    } else if (subcommand) {
      command = subcommand;
      options = [...command.options, ...options];
    } else {
      position++;
    }
  }

  if (awaiting?.long === '--fields') return fields(command, typing, given);
  if (awaiting) return valuesFor(awaiting, typing, given);
  if (typing.current.startsWith('-')) {
    const flags = options.flatMap(({ long, short, description }) => [short, long].map((flag) => [flag, description]));
    return {
      kind: 'words',
      words: flags.filter((pair): pair is [string, string] => Boolean(pair[0]?.startsWith('--'))),
    };
  }
  if (command.commands.length > 0) {
    return {
      kind: 'words',
      words: help.visibleCommands(command).map((one) => [one.name(), help.subcommandDescription(one)]),
    };
  }
  const last = command.registeredArguments.at(-1);
  return valuesFor(command.registeredArguments[position] ?? (last?.variadic ? last : undefined), typing, given);
}
