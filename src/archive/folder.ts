import { usageError } from '../base/errors.ts';
import { count, shellWord } from '../base/text.ts';
import { parseInstant } from '../base/time.ts';
import { MANIFEST, pathsOf, readConversations, readManifest, readStates } from './format.ts';
import { bytePattern, type FileLine, readLines, scan } from './message-file.ts';
import type { ArchiveStore } from './store.ts';

/** An export, opened for reading. */
export function openFolder(folder: string): ArchiveStore<FileLine> {
  const manifest = readManifest(folder);
  if (!manifest)
    throw usageError(
      `${folder} is not an export: it has no ${MANIFEST}.`,
      `Make one with \`chatmcp export ${shellWord(folder)}\`.`,
    );
  const conversations = readConversations(folder);
  const states = readStates(folder);
  const unfinished = new Set(manifest.unfinished);

  return {
    owner: { email: manifest.account, userId: manifest.userId },
    conversations,
    scan(conversationId, word) {
      const state = states.get(conversationId);
      return state
        ? scan(pathsOf(folder, state.name).copy, state.copy.bytes, word ? bytePattern(word) : undefined)
        : [];
    },
    load: readLines,
    shortfall(conversationId, { since, until }) {
      const ids = conversationId ? [conversationId] : conversations.map((conversation) => conversation.conversationId);
      const partial = ids.filter((id) => unfinished.has(id) || states.get(id)?.copy.missing.length !== 0);
      if (partial.length > 0 || (!conversationId && !manifest.listed)) {
        const what = partial.length > 0 ? count(partial.length, 'conversation') : 'its list of conversations';
        return {
          message: `The results are incomplete: the export has not finished ${what}.`,
          fix: 'Run the same export command again.',
        };
      }
      // With no times given, the question is about what the export holds.
      const asked = since ?? (until && until - 1n);
      const starts = ids.map((id) => states.get(id)?.copy.since);
      const start = asked !== undefined && starts.find((text) => (parseInstant(text) ?? asked) > asked);
      if (!start) return undefined;
      return {
        message: `The results are incomplete: the export goes back only to ${start}.`,
        fix: 'Export again with a wider --since.',
      };
    },
  };
}
