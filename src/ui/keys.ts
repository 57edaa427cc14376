import { decodePrintableKey, parseKey } from '@earendil-works/pi-tui';

/** What a key can ask for while a pane has the keys, and the keys that do. */
const BINDINGS = {
  down: ['j', 'down'],
  up: ['k', 'up'],
  pageDown: ['space', 'pageDown', 'ctrl+d', 'ctrl+f'],
  pageUp: ['pageUp', 'ctrl+u', 'ctrl+b'],
  start: ['g', 'home'],
  end: ['G', 'end'],
  left: ['h', 'left'],
  right: ['l', 'right'],
  nextPane: ['tab'],
  previousPane: ['shift+tab'],
  open: ['enter'],
  back: ['escape'],
  next: ['n'],
  switch: ['ctrl+k'],
  search: ['/'],
  reply: ['r'],
  write: ['i'],
  editor: ['ctrl+g'],
  editFailed: ['e'],
  markSeen: ['m'],
  markWhole: ['M'],
  undo: ['u'],
  browse: ['o'],
  copy: ['y'],
  refresh: ['ctrl+r'],
  help: ['?'],
  quit: ['q'],
} satisfies Record<string, string[]>;

export type Action = keyof typeof BINDINGS;

export const HELP: [keys: string, effect: string][] = [
  ['n', 'Next unread, mentions first'],
  ['r', 'Reply in the thread'],
  ['i', 'Write in the conversation'],
  ['m', 'Mark read what was shown'],
  ['M', 'Mark the whole conversation read'],
  ['u', 'Undo that, or mark unread from here'],
  ['j k  arrows', 'Move'],
  ['Space  PgUp PgDn', 'Move by a page'],
  ['g G', 'Go to the start, or follow the end'],
  ['h l  Tab', 'Change pane'],
  ['Enter  Esc', 'Open, and go back'],
  ['Ctrl-K', 'Go to a conversation by name'],
  ['/', 'Search'],
  ['o y', 'Open the link, or copy it'],
  ['Ctrl-R', 'Refresh, and read what is unchecked'],
  ['q', 'Quit'],
  ['', ''],
  ['While writing', ''],
  ['Enter', 'Send'],
  ['Ctrl-J  Alt-Enter', 'New line'],
  ['@', 'Mention a member'],
  ['Ctrl-G', 'Write in $EDITOR'],
  ['Esc', 'Keep it as a draft'],
];

export const NEW_LINE = ['ctrl+j', 'alt+enter', 'shift+enter'];

export function actionOf(name: string): Action | undefined {
  return (Object.keys(BINDINGS) as Action[]).find((action) => BINDINGS[action].includes(name));
}

/** A character as it is, and any other key by a name such as `ctrl+k`, however the terminal encodes them. */
export function nameOf(data: string): string {
  if (data === '\n') return 'ctrl+j';
  const character = decodePrintableKey(data) ?? (/^[^\0-\x1f\x7f]$/u.test(data) ? data : undefined);
  return character === ' ' ? 'space' : (character ?? parseKey(data) ?? '');
}

/** Esc and a key in quick succession arrive as Alt with that key. The editor has a use for a few of those. */
export function splitEscape(data: string, isWriting: boolean): string[] {
  const isAlt = /^\x1b[\x1b -~]$/.test(data) && !(isWriting && 'bdfy'.includes(data.charAt(1)));
  return isAlt ? [...data] : [data];
}
