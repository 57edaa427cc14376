import { safeLine } from '../../base/safe-text.ts';
import type { Env } from '../../base/system.ts';
import { count } from '../../base/text.ts';
import { bodyText } from '../../model/body/body.ts';
import { fileNamesOf } from '../../model/body/visible.ts';
import { isDirect, isFromApp, type Labels, placeName, type ShownMessage } from '../../model/records.ts';
import { senderSpans } from '../render/message.ts';

/** In characters. A desktop shows two or three lines. */
const LONGEST = { headline: 80, text: 160 };
const ST = '\x1b\\';

export const TITLE_STACK = { push: '\x1b[22;0t', pop: '\x1b[23;0t' };

/** What a notification says. */
export interface Notice {
  /** Who and where. It has no text of a message, so it can stand in a title. */
  headline: string;
  text: string;
}

function shortened(text: string, most: number): string {
  const characters = [...safeLine(text.slice(0, 4 * most)).trim()];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('');
}

/** One for them all. It quotes the latest that a person wrote, which a storm of alerts would otherwise hide. */
export function noticeOf(messages: ShownMessage[], labels: Labels): (Notice & { message: ShownMessage }) | undefined {
  const message = messages.findLast((one) => !isFromApp(one)) ?? messages.at(-1);
  if (!message) return undefined;
  const { conversationId, plaintextBody } = message;
  const who = senderSpans(message, labels)[0]?.text;
  const where = isDirect(labels.conversation(conversationId)) ? '' : ` in ${placeName(conversationId, labels)}`;
  const { size: places } = new Set(messages.map((one) => one.conversationId));
  const amount = `${count(messages.length, 'message')}${places > 1 ? ` in ${count(places, 'conversation')}` : ''}`;
  return {
    message,
    headline: `${messages.length > 1 ? `${amount} · ` : ''}${who}${where}`,
    text: bodyText(plaintextBody, labels.person) || fileNamesOf(message).join(', '),
  };
}

export function lineOf({ headline, text }: Notice): string {
  return [shortened(headline, LONGEST.headline), shortened(text, LONGEST.text)].filter(Boolean).join(': ');
}

export const titleOf = (title: string): string => `\x1b]0;${shortened(title, 2 * LONGEST.headline)}${ST}`;

/** There are three protocols, and some terminals know several, so only one may be sent. */
function desktopSequence(line: string, { TERM, TERM_PROGRAM, LC_TERMINAL, KITTY_WINDOW_ID }: Env): string {
  if (KITTY_WINDOW_ID || TERM === 'xterm-kitty') return `\x1b]99;;${line}${ST}`;
  // After `9;`, a number would be a command to some terminals.
  if (TERM_PROGRAM === 'iTerm.app' || LC_TERMINAL === 'iTerm2') return `\x1b]9;chatmcp: ${line}${ST}`;
  return `\x1b]777;notify;chatmcp;${line.replaceAll(';', ',')}${ST}`;
}

/** The bell, and the terminal's own desktop notification. */
export function alertOf(notice: Notice, env: Env): string {
  // These would print the sequence.
  if (env.TERM === 'linux' || env.TERM === 'dumb') return '\x07';
  // Linux desktops take a notification's text for markup.
  const sequence = desktopSequence(lineOf(notice).replaceAll('<', '‹').replaceAll('>', '›'), env);
  const isInTmux = env.TMUX || env.TERM?.startsWith('tmux');
  return `\x07${isInTmux ? `\x1bPtmux;${sequence.replaceAll('\x1b', '\x1b\x1b')}${ST}` : sequence}`;
}
