import { rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parseJson } from '../base/json.ts';
import { namesIn, readIfPresent, userFolder } from '../base/private-files.ts';
import { boolean, dictionary, list, oneOf, record, text } from '../base/shape.ts';
import type { Env } from '../base/system.ts';
import { digest } from '../base/text.ts';

// A draft is NAME.md, which has only its text so that anything can open it. NAME.json says what it is for.

export interface DraftLabel {
  format: 1;
  /** From `ownerKeys`. */
  owners: string[];
  /** The conversation or thread. */
  place: string;
  /** The text that stands for each person who was picked after an @. */
  mentions: Record<string, string>;
  mayBeSent: boolean;
}

const isLabel = record<DraftLabel>({
  format: oneOf(1),
  owners: list(text),
  place: text,
  mentions: dictionary(text),
  mayBeSent: boolean,
});

export const draftsFolder = (env: Env): string => join(userFolder('config', env), 'drafts');

export const ownerKeys = (owners: string[]): string[] => owners.map((owner) => digest(owner, 24));

/** The drafts of an account, oldest first. Each `stem` is a path without its ending. */
export function draftsOf(env: Env, owners: string[]): { stem: string; label: DraftLabel }[] {
  const keys = ownerKeys(owners);
  const names = namesIn(draftsFolder(env)).filter((name) => name.endsWith('.json'));
  return names.sort().flatMap((name) => {
    const path = join(draftsFolder(env), name);
    const label = parseJson(readIfPresent(path) ?? '');
    const isTheirs = isLabel(label) && label.owners.some((key) => keys.includes(key));
    return isTheirs ? { stem: path.slice(0, -'.json'.length), label } : [];
  });
}

/** With any half-written copy that a kill has left. */
export function deleteDraft(stem: string): void {
  const names = namesIn(dirname(stem)).filter((name) => name.startsWith(`${basename(stem)}.`));
  for (const name of names) rmSync(join(dirname(stem), name), { force: true });
}

export function deleteDrafts(env: Env, owners: string[] | 'all'): void {
  if (owners === 'all') rmSync(draftsFolder(env), { recursive: true, force: true });
  else for (const { stem } of draftsOf(env, owners)) deleteDraft(stem);
}
