import { fstatSync, rmSync, statSync } from 'node:fs';
import { AppError, messageOf } from '../base/errors.ts';
import { shellWord } from '../base/text.ts';
import type { Client } from '../chat/client.ts';
import { type Draft, PartlySent } from '../chat/send/send.ts';
import type { ShownMessage } from '../model/records.ts';
import { fieldAdder } from '../output/computed-fields.ts';
import { edit, editorOf, keepDraft } from './shared/drafts.ts';
import { readInput } from './shared/input.ts';
import type { Run } from './shared/run.ts';

export interface SendFlags {
  file?: string;
  mention?: string[];
  raw?: boolean;
  code?: string;
  split?: boolean;
}

/** The line break that ends a file is not part of the message. */
async function textIn(run: Run, path?: string): Promise<string> {
  return (await readInput(run, path)).replace(/(?<!\n)\n+$/, '');
}

/** Checks without reading, since the input may belong to a `while read` loop around this command. */
function hasPipedInput({ system: { stdin } }: Run): boolean {
  const stats = !stdin.isTTY && 'fd' in stdin && typeof stdin.fd === 'number' ? fstatSync(stdin.fd) : undefined;
  return Boolean(stats && (stats.isFIFO() || stats.isSocket() || (stats.isFile() && stats.size > 0)));
}

async function report(
  run: Run,
  { labels }: Client,
  posted: ShownMessage[],
  { split }: SendFlags,
  complete: boolean,
): Promise<void> {
  const addFields = await fieldAdder({ key: 'messages', labels }, run.output.namedFields);
  const messages = posted.map((message) => ({ ...message, ...addFields?.(message) }));
  labels.saveHandles();
  const links = messages.map(({ url }) => url).join('\n');
  const result = {
    key: 'message',
    value: { ...messages[0] },
    beside: split ? { messages, complete } : undefined,
    text: links,
    columns: ['url', 'messageId', 'threadId'],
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
  const { stdin } = run.system;
  const { mention: mentions = [], raw, code, split } = flags;
  const draft = { where, mentions, raw, code, split };
  const typed = words.join(' ');
  if (words.length === 0 && !flags.file && stdin.isTTY) {
    return sendFromEditor(run, editorOf(run) || showUsage(), draft, flags);
  }

  const hasText = words.length > 0 && typed !== '-';
  const body = flags.file || !hasText ? await textIn(run, flags.file) : undefined;
  if (body === undefined && hasPipedInput(run))
    run.diagnostics.say('Standard input is not sent. To send it below the text, add: --file -');
  await deliver(run, await run.openClient(), { ...draft, text: hasText ? typed : '', body }, flags);
}
