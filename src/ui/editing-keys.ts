import { spawnSync } from 'node:child_process';
import { nameOf } from './keys.ts';

/** The library's fields know these only by their Emacs keys: Ctrl-W and Alt-D. */
const DELETE_WORD = { back: '\x17', forward: '\x1bd' };

let isEraseCtrlH: boolean | undefined;

/** Most terminals send ^H for Ctrl-Backspace. The few that send it for Backspace have it as their erase character. */
function isCtrlBackspace(data: string): boolean {
  if (data !== '\b') return nameOf(data) === 'ctrl+backspace';
  isEraseCtrlH ??= /\berase = \^H/.test(String(spawnSync('/bin/sh', ['-c', 'stty -a </dev/tty']).stdout));
  return !isEraseCtrlH;
}

/** A key as a field has to get it. */
export function forField(data: string): string {
  if (isCtrlBackspace(data)) return DELETE_WORD.back;
  return nameOf(data) === 'ctrl+delete' ? DELETE_WORD.forward : data;
}
