import { AppError, messageOf, usageError } from '../base/errors.ts';
import { MINUTE_MS } from '../base/time.ts';
import type { Answer } from '../chat/ask/ask.ts';
import type { Labels, ShownMessage } from '../model/records.ts';
import { fieldAdder } from '../output/computed-fields.ts';
import { OUTCOME_FIELDS } from '../output/field-names.ts';
import { type DraftFlags, draftOf, typedOrPiped } from './send-run.ts';
import type { Run } from './shared/run.ts';

export interface AskFlags extends DraftFlags {
  choices?: string[];
  from?: string[];
  for?: number;
  interval?: number;
}

const nameOf = (labels: Labels, { sender }: ShownMessage): string => labels.person(sender?.userId ?? '') ?? 'Someone';

/** It never throws, since the exit code has to tell the answer even if nobody reads this. */
async function report(run: Run, labels: Labels, question: ShownMessage, answer: Answer | undefined): Promise<void> {
  const addFields = await fieldAdder({ key: 'messages', labels }, run.output.namedFields);
  const shown = (message: ShownMessage): object => addFields?.(message) ?? message;
  const value = {
    question: shown(question),
    answer: answer ? shown(answer.message) : null,
    choice: answer?.choice ?? null,
  };
  labels.saveHandles();
  const result = {
    value,
    text: answer ? `${nameOf(labels, answer.message)}: ${answer.choice}` : '',
    columns: ['choice', 'answer.sender.email', 'answer.url', 'question.url'],
    knownFields: OUTCOME_FIELDS,
  };
  await run.output.result(result).catch((error: unknown) => {
    run.diagnostics.say(`The outcome could not be printed (${messageOf(error)}).`);
  });
}

export async function askQuestion(run: Run, where: string, words: string[], flags: AskFlags): Promise<void> {
  const { choices = ['yes', 'no'], from = [], for: forMs = 30 * MINUTE_MS, interval: intervalMs } = flags;
  if (words.length === 0 && !flags.file && run.system.stdin.isTTY)
    throw usageError('There is no question.', 'Give it after the place, with --file, or on standard input.');
  // A choice may have several words, so the spaces that PowerShell puts for commas cannot be read as commas.
  if (process.platform === 'win32' && choices.length === 1 && choices[0]?.includes(' ')) {
    throw usageError(
      `--choices has only one choice: ${choices[0]}`,
      'Give two or more, in quotes, since PowerShell drops bare commas: --choices "ship it,wait"',
    );
  }
  const draft = { ...draftOf(where, flags), ...(await typedOrPiped(run, words, flags)) };
  const client = await run.openClient();
  const question = await client.ask(draft, { choices, from, forMs, intervalMs });
  const { url, repeated } = question.message;
  const how = question.needsQuote ? ' A group chat has no threads, so it has to quote the question.' : '';
  run.diagnostics.say(`${repeated ? 'Asked before' : 'Asked'}: ${url}\nWaiting for ${choices.join(' or ')}.${how}`);

  const answer = await question.answer();
  await report(run, client.labels, question.message, answer);
  if (!answer) throw new AppError('notFound', 'The time ran out with no answer.', 'Allow longer with --for.');
  if (answer.choice !== choices[0])
    throw new AppError('declined', `${nameOf(client.labels, answer.message)} answered ${answer.choice}.`, '');
}
