const PAGING = ['pageSize', 'pageToken'];

/** From Google's reference, and not from the client's own list. */
export const FIELDS = {
  search_conversations: ['spaceNameQuery', 'participants', ...PAGING],
  search_messages: ['searchParameters', ...PAGING],
  list_messages: ['conversationId', 'threadId', 'startTime', 'endTime', ...PAGING],
  send_message: ['conversationId', 'messageText', 'threadId'],
  list_memberships: ['conversationId', 'membershipFilter', 'includeGroups', ...PAGING],
  mark_as_read: ['conversationIds', 'threadIds'],
  mark_as_unread: ['lastReadTime', 'conversationId', 'threadId'],
  get_notification_settings: ['conversationId', 'threadId'],
  update_notification_settings: ['conversationId', 'threadId', 'notificationSetting', 'muteSetting', 'followState'],
};

export const SEARCH_FIELDS =
  'keywords conversationId sender isUnread hasLink mentionsMe hasAttachment startTime endTime conversationIncludesUser spaceDisplayNames conversationTypes'.split(
    ' ',
  );

/** The default and the largest. */
export const PAGE_SIZES = {
  search_conversations: [20, 1000],
  search_messages: [25, 100],
  list_messages: [20, 50],
  list_memberships: [20, 50],
};
