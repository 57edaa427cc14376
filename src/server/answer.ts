import type { CallToolResult } from '@modelcontextprotocol/server';
import { AppError, toAppError, type Warning } from '../base/errors.ts';
import { safeJson, safeText } from '../base/safe-text.ts';
import { redact } from '../base/secrets.ts';
import { Client } from '../chat/client.ts';
import { DryRunStop } from '../chat/guard.ts';
import type { ClientSettings } from '../chat/settings.ts';
import { readingOf } from '../model/query/reading.ts';
import { choosePrinter } from '../output/choose-printer.ts';
import { printList } from '../output/print-list.ts';
import type { Setting } from '../output/printer.ts';
import type { Sink } from '../output/sink.ts';
import type { Tool } from './tools.ts';

/** What one call of a tool works with. */
export type CallSettings = ClientSettings & Required<Pick<ClientSettings, 'clock' | 'signal'>>;

const withFix = ({ message, fix }: Warning): string => [message, fix].filter(Boolean).join('\n');

/** The list, and then what a command would have written to stderr. Notes can quote names, so each line is marked. */
function resultOf(list: string, notes: string[], isError: boolean): CallToolResult {
  const marked = notes.map((note) => redact(safeText(note)).replace(/^/gm, '! ')).join('\n');
  const content = [list, marked].filter(Boolean).map((text) => ({ type: 'text' as const, text }));
  return isError ? { content, isError } : { content };
}

export const failedResult = (error: AppError): CallToolResult => resultOf('', [withFix(error)], true);

/**
 * Runs a tool on a client of its own, as a command would. So it can be cancelled by itself, and a server that runs for
 * days sees a new sign-in, policy or backup.
 */
export async function answer(
  tool: Tool,
  input: unknown,
  settingsOf: () => Promise<CallSettings>,
  setting: Setting,
): Promise<CallToolResult> {
  const notes: string[] = [];
  let list = '';
  const sink: Sink = {
    async write(text) {
      list += text;
    },
    close: async () => {},
  };

  async function print(client: Client, { clock, signal }: CallSettings): Promise<void> {
    const { view, pages } = await tool.call(client, input);
    const { maxChars = setting.maxChars } = view;
    const printer = await choosePrinter({ ...setting, ...view, maxChars, labels: client.labels, nowMs: clock.now() });
    const { count, whyIncomplete, failure } = await printList(sink, printer, pages, signal);
    if (whyIncomplete instanceof AppError && !failure) throw whyIncomplete;
    if (whyIncomplete) notes.push(withFix(whyIncomplete));
    if (failure) throw failure;
    const reading = count === 0 && view.query && readingOf(view.query);
    if (reading) notes.push(reading);
  }

  try {
    const settings = await settingsOf();
    const client = await Client.open({ ...settings, notify: (note) => notes.push(note) });
    await print(client, settings).finally(() => client.close());
    return resultOf(list, notes, false);
  } catch (error) {
    if (!(error instanceof DryRunStop)) return resultOf(list, [...notes, withFix(toAppError(error))], true);
    const calls = error.calls.map((call) => safeJson(call));
    return resultOf('', [...notes, 'Nothing was sent. This is the call that would have been made.', ...calls], false);
  }
}
