import { hasKind } from '../../base/errors.ts';
import type { ChatContext } from '../context.ts';
import { resolvePlace } from '../names/places.ts';

/** The conversations that `[inbox]` in the config names. One that is pinned is not ignored. */
export interface InboxSettings {
  pinned: ReadonlySet<string>;
  ignored: ReadonlySet<string>;
  /** Whether every pinned name was found. */
  hasAllPinned?: boolean;
}

export const NO_SETTINGS: InboxSettings = { pinned: new Set(), ignored: new Set() };

/** A space can be renamed or left, and that must not stop the inbox. */
async function idsOf(chat: ChatContext, setting: 'pinned' | 'ignore'): Promise<string[]> {
  // A guess at a name can hide messages only if it is to be ignored, so only then is it told at every run.
  const resolver = setting === 'ignore' ? chat : { ...chat, notify() {} };
  const places = await Promise.all(
    chat.config.inbox[setting].map((name) =>
      resolvePlace(resolver, name, 'read').catch((error: unknown) => {
        if (!hasKind(error, 'usage', 'notFound', 'policy')) throw error;
        if (error.kind !== 'policy') chat.notify(`"${name}" in [inbox] ${setting} has no effect. ${error.message}`);
        return undefined;
      }),
    ),
  );
  return places.flatMap((place) => place?.conversationId ?? []);
}

export async function inboxSettings(chat: ChatContext): Promise<InboxSettings> {
  const [pinned, ignored] = await Promise.all([idsOf(chat, 'pinned'), idsOf(chat, 'ignore')]);
  const hasAllPinned = pinned.length === chat.config.inbox.pinned.length;
  return { hasAllPinned, pinned: new Set(pinned), ignored: new Set(ignored.filter((id) => !pinned.includes(id))) };
}
