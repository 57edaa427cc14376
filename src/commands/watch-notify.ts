import { hasKind } from '../base/errors.ts';
import type { Client } from '../chat/client.ts';
import type { ShownMessage } from '../model/records.ts';
import type { Page, Pages } from '../model/tools.ts';
import { alertOf, type Notice, noticeOf, TITLE_STACK, titleOf } from '../output/notify/notice.ts';
import { Storms } from '../output/notify/storms.ts';
import type { Run } from './shared/run.ts';

/** Learning who the user is can take a request. In an outage, a notification too many beats the end of the watch. */
async function toNotifyOf(client: Client, messages: ShownMessage[]): Promise<ShownMessage[]> {
  try {
    return await client.fromOthers(messages);
  } catch (error) {
    if (hasKind(error, 'temporary')) return messages;
    throw error;
  }
}

/** Passes the pages on, and notifies of their messages on whichever of stderr and stdout is a terminal. */
export async function* notifying(
  run: Run,
  client: Client,
  pages: Pages<ShownMessage>,
): AsyncGenerator<Page<ShownMessage>> {
  const { stderr, stdout, env, clock } = run.system;
  const screen = [stderr, stdout].find(({ isTTY }) => isTTY);
  if (!screen) {
    run.diagnostics.say('--notify has no effect, as there is no terminal. To run a notifier of your own, use --exec.');
    return yield* pages;
  }
  const storms = new Storms();
  const write = (sequence: string): unknown => env.TERM !== 'dumb' && screen.write(sequence);
  function show(notice: Notice | undefined): void {
    if (!notice) return;
    write(titleOf(`chatmcp · ${notice.headline}`));
    screen?.write(alertOf(notice, env));
  }

  write(TITLE_STACK.push);
  try {
    for await (const page of pages) {
      storms.add(await toNotifyOf(client, page.records), clock.now());
      show(noticeOf(storms.takeDue(clock.now()), client.labels));
      yield page;
    }
    show(noticeOf(storms.takeAll(), client.labels));
  } finally {
    write(TITLE_STACK.pop);
  }
}
