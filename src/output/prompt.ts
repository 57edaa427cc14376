import { closeSync, openSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { ReadStream } from 'node:tty';
import type { Choice, Question } from '../base/approval.ts';
import { AppError } from '../base/errors.ts';
import { safeLine } from '../base/safe-text.ts';
import { abortable } from '../base/system.ts';
import { parseBody } from '../model/body/body.ts';
import { Painter } from './render/painter.ts';
import type { Terminal } from './terminal.ts';

const [KEYBOARD, SCREEN] =
  process.platform === 'win32' ? ['\\\\.\\CONIN$', '\\\\.\\CONOUT$'] : ['/dev/tty', '/dev/tty'];

function openTerminal(): { keyboard: ReadStream; screen: number } {
  try {
    return { keyboard: new ReadStream(openSync(KEYBOARD, 'r+')), screen: openSync(SCREEN, 'r+') };
  } catch {
    throw new AppError(
      'approval',
      'Google asks for your approval, and there is no terminal to ask on. Nothing was done.',
      'Run the command once by hand in a terminal, and pick an "always" choice if one is offered.',
    );
  }
}

/** Asks on the controlling terminal, never on stdin: piped text must not be able to answer for the person. */
export async function askOnTerminal(
  { message, title, choices }: Question,
  terminal: Terminal,
  signal: AbortSignal,
): Promise<Choice> {
  signal.throwIfAborted();
  const { keyboard, screen } = openTerminal();
  const reader = createInterface({ input: keyboard, terminal: false });
  const answers = reader[Symbol.asyncIterator]();
  try {
    const painter = new Painter(terminal);
    const lines = [
      painter.paint([{ text: 'Google Chat asks for your approval', styles: ['strong'] }]),
      ...(message
        ? [
            '',
            ...painter.indented(
              parseBody(message, () => undefined),
              '',
              terminal.width,
            ),
          ]
        : []),
      '',
      ...(title ? [safeLine(title)] : []),
      ...choices.map(({ label }, index) => `  ${index + 1}. ${safeLine(label)}`),
    ];
    writeSync(screen, `\n${lines.join('\n')}\n`);

    for (;;) {
      // There is no default: a stray Enter must not approve anything.
      writeSync(screen, `Choose 1-${choices.length}: `);
      const answer = await abortable(answers.next(), signal);
      if (answer.done)
        throw new AppError(
          'approval',
          'The approval got no answer, so nothing was done.',
          'Run it again to be asked again.',
        );
      const choice = /^\s*\d+\.?\s*$/.test(answer.value) ? choices[Number(answer.value) - 1] : undefined;
      if (choice) return choice;
    }
  } finally {
    reader.close();
    keyboard.destroy();
    closeSync(screen);
  }
}
