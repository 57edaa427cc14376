import { AppError, usageError, type Warning } from '../base/errors.ts';
import type { Clock, TaskContext } from '../base/system.ts';
import { count, shellWord } from '../base/text.ts';
import { formatBound, type Instant, parseInstant } from '../base/time.ts';
import type { Coverage, Omission } from '../model/tools.ts';
import { commonAsOf, omitsLater } from './as-of.ts';
import { type Contents, isDamaged, readContents, readState } from './contents.ts';
import { FolderMessages } from './folder-messages.ts';
import { type ConversationState, MANIFEST, pathsOf } from './format.ts';
import type { ArchiveStore, Question } from './store.ts';

const mendingOf = (folder: string): string => `Run \`chatmcp export ${shellWord(folder)}\` to repair it.`;

function damageTo(
  folder: string,
  { damaged, states }: Contents,
  messages: FolderMessages,
  { conversationIds }: Question,
): AppError | undefined {
  const [first, ...others] = [
    ...damaged.flatMap(({ path, conversationId: id, isHarmless }) =>
      isHarmless || (id && !conversationIds.has(id)) ? [] : path,
    ),
    ...[...conversationIds].flatMap((id) => {
      const state = states.get(id);
      const isShort = (one: ConversationState | undefined): boolean => isDamaged(one?.copy, messages.tally(id));
      // An export may have pruned it since its state was read.
      return state && isShort(state) && isShort(readState(folder, state.name) ?? state)
        ? pathsOf(folder, state.name).copy
        : [];
    }),
  ];
  const more = others.length > 0 ? `, along with ${count(others.length, 'other file')}` : '';
  return first
    ? new AppError('failure', `${first} is missing, cut short or damaged${more}.`, mendingOf(folder))
    : undefined;
}

function unfinishedPart(
  { manifest, states }: Contents,
  { conversationIds, isOpenEnded }: Question,
): Warning | undefined {
  const unfinished = new Set(manifest.unfinished);
  const partial = [...conversationIds].filter((id) => unfinished.has(id) || states.get(id)?.copy.missing.length !== 0);
  if (partial.length === 0 && (!isOpenEnded || manifest.listed)) return undefined;
  const what = partial.length > 0 ? count(partial.length, 'conversation') : 'its list of conversations';
  return {
    message: `The results are incomplete: the export has not finished ${what}.`,
    fix: 'Run the same export command again.',
  };
}

/** What lies beyond a narrowed export. It makes an answer incomplete only if the question names a time there. */
function beyondScope({ manifest, states }: Contents, { conversationIds, isOpenEnded, range }: Question): Coverage {
  const { since, until } = range;
  const starts = [...conversationIds].flatMap((id) => states.get(id)?.copy.since ?? []);
  const startAfter = (time: Instant): string | undefined => starts.find((text) => (parseInstant(text) ?? time) > time);
  const omits: Omission[] = [];
  if (since === undefined ? starts.length > 0 : startAfter(since)) omits.push('earlier');
  if (isOpenEnded && manifest.scope?.conversations) omits.push('otherConversations');
  if ([...conversationIds].some((id) => states.get(id)?.copy.withheld)) omits.push('policy');
  const asked = since ?? (until && until - 1n);
  const start = asked !== undefined && startAfter(asked);
  return {
    omits: omits.length > 0 ? omits : undefined,
    whyIncomplete: start
      ? {
          message: `The results are incomplete: the export goes back only to ${start}.`,
          fix: 'Export again with a wider --since.',
        }
      : undefined,
  };
}

/** A conversation that the user has left stays as it was, and holds back only an answer about itself. */
function asOfFor(contents: Contents, { conversationIds, isOpenEnded }: Question): Instant | undefined {
  const whole = parseInstant(contents.manifest.asOf);
  if (isOpenEnded || conversationIds.size === 0) return whole ?? commonAsOf(contents, contents.states.keys());
  return commonAsOf(contents, conversationIds);
}

/** An export, opened for reading. */
export async function openFolder(folder: string, task: TaskContext & { clock: Clock }): Promise<ArchiveStore> {
  const contents = readContents(folder);
  if (!contents)
    throw usageError(
      `${folder} is not an export: it has no ${MANIFEST}.`,
      `Make one with \`chatmcp export ${shellWord(folder)}\`.`,
    );
  const { manifest, conversations, states, damaged } = contents;
  for (const { path, isHarmless } of damaged)
    if (isHarmless) task.notify(`${path} is missing or damaged, so its backup copy is used. ${mendingOf(folder)}`);
  const messages = await FolderMessages.open(folder, states.values(), task);

  return {
    owner: { email: manifest.account, userId: manifest.userId },
    conversations,
    messages,
    coverage(question) {
      const { omits, whyIncomplete } = beyondScope(contents, question);
      const asOf = asOfFor(contents, question);
      return {
        omits: omitsLater(asOf, question.range, task.clock.now()) ? [...(omits ?? []), 'later'] : omits,
        asOf: formatBound(asOf),
        whyIncomplete:
          damageTo(folder, contents, messages, question) ?? unfinishedPart(contents, question) ?? whyIncomplete,
      };
    },
  };
}
