import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { usageError } from '../base/errors.ts';
import { objectOf, parseJson } from '../base/json.ts';
import { namesIn, readIfPresent } from '../base/private-files.ts';
import { boolean, dictionary, list, number, oneOf, optional, record, text } from '../base/shape.ts';
import { conversationIdOf } from '../model/links.ts';
import { isConversation } from '../model/record-shapes.ts';
import type { Conversation } from '../model/records.ts';
import {
  CONVERSATIONS,
  type ConversationState,
  type Copy,
  FORMAT,
  isFileOf,
  MANIFEST,
  type Manifest,
  pathsOf,
  SPARE_MANIFEST,
} from './format.ts';
import { MessageFile, type Tally } from './message-file.ts';

/** What a folder records, with a stand-in for whatever is damaged. */
export interface Contents {
  manifest: Manifest;
  conversations: Conversation[];
  states: Map<string, ConversationState>;
  /** `isHarmless` if no data was lost. An entry with no `conversationId` affects every conversation. */
  damaged: { path: string; conversationId?: string; isHarmless?: boolean }[];
}

const isManifest = record<Manifest>({
  format: oneOf(FORMAT),
  account: optional(text),
  userId: optional(text),
  scope: optional(record({ conversations: optional(list(text)), since: optional(text) })),
  listed: boolean,
  unfinished: list(text),
  checkedTo: optional(text),
  asOf: optional(text),
  conversationsAsOf: optional(dictionary(text)),
  refresh: optional(text),
  hasSite: optional(boolean),
});

const isCopy = record<Copy>({
  bytes: number,
  count: number,
  since: optional(text),
  until: optional(text),
  newest: optional(text),
  activity: optional(text),
  missing: list(record({ since: optional(text), until: optional(text) })),
  removed: optional(number),
  edited: optional(number),
  withheld: optional(number),
  refresh: optional(text),
});

const isState = record<Omit<ConversationState, 'name'>>({
  conversationId: text,
  copy: isCopy,
  draft: optional(isCopy),
  isDue: optional(boolean),
  doubt: optional(record({ since: text, activity: optional(text) })),
  transcriptBytes: optional(number),
});

function readManifest(folder: string, name: string): Manifest | undefined {
  const manifest = parseJson(readIfPresent(join(folder, name)) ?? '');
  const { format } = objectOf(manifest);
  if (number(format) && format > FORMAT)
    throw usageError(`${folder} is an export in format ${format}, newer than this chatmcp.`, 'Update chatmcp.');
  return isManifest(manifest) ? manifest : undefined;
}

export function readState(folder: string, name: string): ConversationState | undefined {
  const paths = pathsOf(folder, name);
  const stored = parseJson(readIfPresent(paths.state) ?? '');
  if (!isState(stored)) return undefined;
  const { draft, ...state } = { ...stored, name };
  if (!draft) return state;
  // Release 0.1.0 could die between moving a whole draft into place and recording that it did.
  const wasMoved =
    draft.missing.length === 0 && !existsSync(paths.draft) && MessageFile.sizeOf(paths.copy) === draft.bytes;
  return wasMoved ? { ...state, copy: draft } : { ...state, draft };
}

/** For a conversation whose state is lost: its messages stay, and all of it is to be read again. */
function lostState(
  folder: string,
  name: string,
  conversations: Conversation[],
  since?: string,
): ConversationState | undefined {
  const file = new MessageFile(pathsOf(folder, name).copy);
  const [first] = file.messages();
  file.close();
  const conversationId = first
    ? conversationIdOf(first[0].messageId)
    : conversations.find((one) => isFileOf(name, one.conversationId))?.conversationId;
  if (!conversationId || !isFileOf(name, conversationId)) return undefined;
  return { conversationId, name, copy: { bytes: 0, count: 0, since, missing: [{ since }] } };
}

/** Undefined if the folder is no export. The files are read in an order that is safe while another run writes. */
export function readContents(folder: string): Contents | undefined {
  const files = [...namesIn(join(folder, 'messages')), ...namesIn(join(folder, 'state'))];
  const names = new Set(files.flatMap((file) => /^([^.]+-[0-9a-f]{10})\.jsonl?$/.exec(file)?.[1] ?? []));
  const main = readManifest(folder, MANIFEST);
  const stored = main ?? readManifest(folder, SPARE_MANIFEST);
  if (!stored && names.size === 0) return undefined;
  const manifest = stored ?? { format: FORMAT, listed: false, unfinished: [] };
  const damaged: Contents['damaged'] = main ? [] : [{ path: join(folder, MANIFEST), isHarmless: Boolean(stored) }];

  const lines = (readIfPresent(join(folder, CONVERSATIONS)) ?? '').split('\n').filter((line) => line.trim());
  const conversations = lines.map(parseJson).filter(isConversation);
  const listed = new Set(conversations.map(({ conversationId }) => conversationId));
  const states = new Map<string, ConversationState>();
  const stateless: string[] = [];
  for (const name of names) {
    const state = readState(folder, name);
    if (state) states.set(state.conversationId, state);
    else stateless.push(name);
  }
  for (const name of stateless) {
    const state = lostState(folder, name, conversations, manifest.scope?.since);
    // A second file of one conversation is somebody's own copy.
    if (!state || states.has(state.conversationId)) continue;
    // Release 0.1.0 made a conversation's empty file before its state, and could stop in between.
    if (manifest.unfinished.includes(state.conversationId) && !MessageFile.sizeOf(pathsOf(folder, name).copy)) continue;
    states.set(state.conversationId, state);
    damaged.push({ path: pathsOf(folder, name).state, conversationId: state.conversationId });
  }

  const unlisted = [...states.keys()].filter((id) => !listed.has(id));
  if (conversations.length < lines.length || unlisted.length > 0) damaged.push({ path: join(folder, CONVERSATIONS) });
  return {
    manifest,
    conversations: [...conversations, ...unlisted.map((conversationId) => ({ conversationId }))],
    states,
    damaged,
  };
}

/** Whether a message file lacks something that was safely written to it. */
export function isDamaged(copy: Copy | undefined, tally: Tally | undefined): boolean {
  return tally !== undefined && (tally.faults > 0 || tally.count < (copy?.count ?? 0));
}
