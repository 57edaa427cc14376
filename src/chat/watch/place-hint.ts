import { fold, shellWord } from '../../base/text.ts';
import { looksLikeHandle } from '../../model/handles.ts';
import { parsePlace } from '../../model/links.ts';
import { entryNamed, withoutHash } from '../../model/names.ts';
import { placeName } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';

/** Other commands take a place as their argument, so `watch Ops` is easily meant as `watch --in Ops`. */
export function notePlaceInQuery({ directory: { book }, config, notify }: ChatContext, words: string[] = []): void {
  const names = book.conversations.flatMap(({ conversationId: id, displayName, conversationType }) => {
    const { participants = [] } = book.conversation(id);
    return displayName || conversationType ? [placeName(id, book), participants, book.othersIn(id)].flat() : [];
  });
  const folded = new Set(names.map(fold));
  const isPlace = (text: string): boolean =>
    folded.has(fold(withoutHash(text))) ||
    looksLikeHandle(text) ||
    Boolean(parsePlace(text) ?? entryNamed(config.aliases, text));
  const place = [words.join(' '), ...words].find((text) => text && isPlace(text));
  if (place)
    notify(
      `Watching for "${place}" in the text of all messages. To watch that conversation, use: --in ${shellWord(place)}`,
    );
}
