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
  editDraft: ['e'],
  markSeen: ['m'],
  markWhole: ['M'],
  markAll: ['A'],
  done: ['d'],
  later: ['s'],
  undo: ['u'],
  browse: ['o'],
  copy: ['y'],
  openLink: ['O'],
  copyText: ['Y'],
  onlyUnread: ['U'],
  zoom: ['z'],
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
  ['A', 'Mark all read but mentions and direct messages'],
  ['d', 'Done: take it off Waiting and Later'],
  ['s', 'Later: put it off until a time'],
  ['u', 'Undo any of those, or mark unread from here'],
  ['O', 'Open a link in the message'],
  ['Y', 'Copy its text or code'],
  ['j k  arrows', 'Move'],
  ['Space  PgUp PgDn', 'Move by a page'],
  ['g G', 'Go to the start, or follow the end'],
  ['h l  Tab', 'Change pane'],
  ['Enter  Esc', 'Open, and go back'],
  ['Ctrl-K', 'Go to a conversation by name'],
  ['/', 'Search'],
  ['U', 'List only unread conversations'],
  ['z', 'Give one pane the screen'],
  ['o y', 'Open the message in Chat, or copy that link'],
  ['e', 'Go on with a draft'],
  ['Ctrl-R', 'Refresh'],
  ['q', 'Quit'],
  ['', ''],
  ['While writing', ''],
  ['Enter', 'Send, and go on writing'],
  ['Ctrl-J  Alt-Enter', 'New line'],
  ['@', 'Mention a member'],
  ['Ctrl-G', 'Write in $EDITOR'],
  ['Esc', 'Leave the editor, keeping the draft'],
];

export const NEW_LINE = ['ctrl+j', 'alt+enter', 'shift+enter'];

/** After one of these, the keys are text. */
const OPENS_FIELD: Action[] = ['reply', 'write', 'editor', 'search', 'switch', 'later'];
/** Nobody types two lines within one read, or this many characters. */
const SEVERAL_LINES = /[^\r\n]{2}[\r\n]+[^\r\n]{2}|[\r\n][^\r\n]+[\r\n]+[^\r\n]/;
const MOST_TYPED_AT_ONCE = 256;

export function actionOf(name: string): Action | undefined {
  return (Object.keys(BINDINGS) as Action[]).find((action) => BINDINGS[action].includes(name));
}

/** A character as it is, and any other key by a name such as `ctrl+k`, however the terminal encodes them. */
export function nameOf(data: string): string {
  if (data === '\n') return 'ctrl+j';
  const character = decodePrintableKey(data) ?? (/^[^\0-\x1f\x7f]$/u.test(data) ? data : undefined);
  return character === ' ' ? 'space' : (character ?? parseKey(data) ?? '');
}

/** Whether a key writes something. */
export function isCharacter(name: string): boolean {
  return name === 'space' || /^.$/u.test(name);
}

/** Esc and a key in quick succession arrive as Alt with that key. The panes have no use for Alt. */
export function splitEscape(data: string): string[] {
  return /^\x1b[\x1b -~]$/.test(data) ? [...data] : [data];
}

/** Whether the keys of one read are pasted text, from a terminal that does not mark it. */
export function isPaste(keys: string[], isTyping: boolean): boolean {
  const plain = keys.filter((key) => /^[^\0-\b\v\f\x0e-\x1f\x7f]/.test(key));
  if (SEVERAL_LINES.test(plain.join(''))) return true;
  if (isTyping) return plain.length > MOST_TYPED_AT_ONCE;
  // Keys that are typed ahead all mean something, up to one that opens a field.
  for (const name of plain.length > 1 ? keys.flatMap(splitEscape).map(nameOf) : []) {
    const action = actionOf(name);
    if (action && OPENS_FIELD.includes(action)) return plain.length > MOST_TYPED_AT_ONCE;
    if (!action && isCharacter(name)) return true;
  }
  return false;
}
