import type { Warning } from '../../base/errors.ts';
import type { Place } from '../../model/links.ts';
import type { Page, Pages } from '../../model/tools.ts';
import type { ChatContext } from '../context.ts';
import { Journal } from '../marks/journal.ts';

/** Why no list of what is unread in these places, or else anywhere, is whole while a mark may be too far forward. */
export function unfinishedMarking(chat: ChatContext, places: Place[] = []): Warning | undefined {
  const isAsked = ({ conversationId }: Place): boolean =>
    places.length === 0 || places.some((place) => place.conversationId === conversationId);
  if (!new Journal(chat).unfinished.some(({ place }) => isAsked(place))) return undefined;
  return {
    message: 'An earlier marking did not finish, so unread messages may be missing here.',
    fix: 'To get them back: chatmcp inbox --mark-read',
  };
}

/** Pages of what is unread, which fall short while a mark may be too far forward. */
export async function* notingUnfinished<T>(
  chat: ChatContext,
  pages: Pages<T>,
  places?: Place[],
): AsyncGenerator<Page<T>> {
  const unfinished = unfinishedMarking(chat, places);
  for await (const page of pages) yield { ...page, whyIncomplete: page.whyIncomplete ?? unfinished };
}
