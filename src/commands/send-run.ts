import { rmSync, statSync } from 'node:fs';
import { AppError, messageOf } from '../base/errors.ts';
import { shellWord } from '../base/text.ts';
import type { Client } from '../chat/client.ts';
import { PartlySent, type Posted } from '../chat/send/post.ts';
import type { Draft } from '../chat/send/send.ts';
import { fieldAdder } from '../output/computed-fields.ts';
import { POSTED_FIELDS } from '../output/field-names.ts';
import { isForPeople } from '../output/printer.ts';
import { edit, editorOf, keepDraft } from './shared/drafts.ts';
import { readInput } from './shared/input.ts';
import type { Run } from './shared/run.ts';

export interface DraftFlags {
  file?: string;
  mention?: string[];
  raw?: boolean;
  code?: string;
  thread?: string;
  once?: boolean;
}

export interface SendFlags extends DraftFlags {
  split?: boolean;
}

/** The line break that ends a file is not part of the message. */
async function textIn(run: Run, path?: string): Promise<string> {
  return (await readInput(run, path)).replace(/(?<!\n)\n+$/, '');
}

export function draftOf(where: string, flags: SendFlags): Omit<Draft, 'text'> {
  const { mention: mentions = [], raw, code, split, thread, once } = flags;
  return { where, mentions, raw, code, split, thread, once };
}

/** A pipe beside a text is left unread, since it may belong to a `while read` loop around this command. */
export async function typedOrPiped(
  run: Run,
  words: string[],
  { file }: DraftFlags,
): Promise<Pick<Draft, 'text' | 'body'>> {
  const typed = words.join(' ');
  const hasText = words.length > 0 && typed !== '-';
  return { text: hasText ? typed : '', body: file || !hasText ? await textIn(run, file) : undefined };
}

async function report(
  run: Run,
  { labels }: Client,
  posted: Posted[],
  { split }: SendFlags,
  complete: boolean,
): Promise<void> {
  const addFields = await fieldAdder({ key: 'messages', labels }, run.output.namedFields);
  const messages = posted.map((message) => ({ ...message, ...addFields?.(message) }));
  labels.saveHandles();
  const links = messages.map(({ url }) => url).join('\n');
  const repeated = (complete && posted.every((message) => message.repeated)) || undefined;
  if (repeated && isForPeople(run.output.format())) run.diagnostics.say('This was posted before, so nothing was sent.');
  const result = {
    key: 'message',
    value: { ...messages[0] },
    beside: { ...(split && { messages, complete }), repeated },
    text: links,
    columns: ['url', 'messageId', 'threadId'],
    knownFields: POSTED_FIELDS,
  };
  await run.output.result(result).catch((error: unknown) => {
    // An exit code of failure would invite a script to send it again.
    run.diagnostics.say(`The message was sent, but its link could not be printed (${messageOf(error)}): ${links}`);
  });
}

async function deliver(run: Run, client: Client, draft: Draft, flags: SendFlags): Promise<void> {
  try {
    await report(run, client, await client.send(draft), flags, true);
  } catch (error) {
    if (!(error instanceof PartlySent)) throw error;
    await report(run, client, error.posted, flags, false);
    if (flags.once)
      throw new AppError(error.kind, error.message, `${error.fix}\nThe same command posts the rest.`, error);
    const path = await keepDraft(run, error.rest).catch(() => undefined);
    const goOn = `The rest is kept in ${path}. To post it: chatmcp send ${error.posted[0]?.url} --split --raw --file ${shellWord(path ?? '')}`;
    throw path ? new AppError(error.kind, error.message, `${error.fix}\n${goOn}`, error) : error;
  }
}

async function sendFromEditor(run: Run, editor: string, draft: Omit<Draft, 'text'>, flags: SendFlags): Promise<void> {
  const client = await run.openClient();
  await client.checkRecipients(draft);
  const path = await keepDraft(run, '');
  try {
    if (!(await edit(run, editor, path)))
      throw new AppError('failure', `The editor failed, so nothing was sent: ${editor}`, 'Check VISUAL and EDITOR.');
    await deliver(run, client, { ...draft, text: await textIn(run, path) }, flags);
  } catch (error) {
    if (statSync(path, { throwIfNoEntry: false })?.size) run.diagnostics.say(`Your draft is kept in ${path}`);
    else rmSync(path, { force: true });
    throw error;
  }
  rmSync(path, { force: true });
}

export async function sendMessage(
  run: Run,
  where: string,
  words: string[],
  flags: SendFlags,
  showUsage: () => never,
): Promise<void> {
  const draft = draftOf(where, flags);
  if (words.length === 0 && !flags.file && run.system.stdin.isTTY)
    return sendFromEditor(run, editorOf(run) || showUsage(), draft, flags);
  const content = await typedOrPiped(run, words, flags);
  await deliver(run, await run.openClient(), { ...draft, ...content }, flags);
}
