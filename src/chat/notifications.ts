import { usageError } from '../base/errors.ts';
import { type JsonObject, withoutEmpty } from '../base/json.ts';
import type { Place } from '../model/links.ts';
import type { ToolResult } from '../model/tools.ts';
import type { ChatContext } from './context.ts';
import { atPlace, resolvePlace } from './names/places.ts';

/** In the service's own values. A conversation has the first two, and a thread the last. */
export interface NotificationSettings extends JsonObject {
  notificationSetting?: string;
  muteSetting?: string;
  followState?: string;
}

const targetOf = ({ conversationId, threadId }: Place): JsonObject => (threadId ? { threadId } : { conversationId });

export async function notificationSettings(
  chat: ChatContext,
  where: string,
  settings: NotificationSettings,
): Promise<ToolResult> {
  const changes = withoutEmpty(settings);
  if (Object.keys(changes).length === 0) {
    return atPlace(chat, where, (place) =>
      chat.tools.call({ name: 'get_notification_settings', arguments: targetOf(place) }),
    );
  }
  const place = await resolvePlace(chat, where, 'write');
  if (place.threadId && !changes.followState) {
    throw usageError(
      'A thread has no notification level and cannot be muted.',
      'Use --follow or --unfollow, or give its conversation.',
    );
  }
  if (!place.threadId && changes.followState) {
    throw usageError('Only a thread can be followed.', "Give a thread's link, or use --level, --mute or --unmute.");
  }
  return chat.tools.call({ name: 'update_notification_settings', arguments: { ...targetOf(place), ...changes } });
}
