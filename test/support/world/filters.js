// What Google's reference says that each filter does, written as plainly as can be.

const includes = (text, part) => (text ?? '').toLowerCase().includes(part.toLowerCase());

function isUser(user, person, owner) {
  if (person === 'users/me') return user?.userId === owner.userId;
  return [user?.userId, user?.email, `users/${user?.email}`].includes(person);
}

function hasMember(world, conversation, person) {
  return world
    .membersOf(conversation.conversationId)
    .some((one) => isUser(one.member ?? one.user ?? one, person, world.owner));
}

export function conversationMatches(world, conversation, { spaceNameQuery, participants = [] }) {
  if (spaceNameQuery && !includes(conversation.displayName, spaceNameQuery)) return false;
  if (participants.length === 0) return true;
  const type = participants.length === 1 ? 'DIRECT_MESSAGE' : 'GROUP_CHAT';
  return conversation.conversationType === type && participants.every((email) => hasMember(world, conversation, email));
}

export function conversationsSearched(world, parameters) {
  const { conversationId, conversationTypes, conversationIncludesUser: person, spaceDisplayNames: names } = parameters;
  const found = world.conversations
    .filter((one) => !conversationId || one.conversationId === conversationId)
    .filter((one) => !conversationTypes || conversationTypes.includes(one.conversationType))
    .filter((one) => !person || (one.conversationType !== 'NAMED_SPACE' && hasMember(world, one, person)));
  const fits = ({ displayName }, name) =>
    world.quirks.wholeNames ? displayName === name : includes(displayName, name);
  return names ? found.filter((one) => names.some((name) => fits(one, name))).slice(0, 5) : found;
}

export function messageMatches(
  world,
  message,
  { keywords = [], sender, isUnread, hasLink, mentionsMe, hasAttachment },
) {
  const body = message.plaintextBody ?? '';
  // Chat searches the text that it shows, which has no escapes.
  const holds = (word) => includes(body, word) || includes(body.replace(/\\([!-/:-@[-`{-~])/g, '$1'), word);
  const matches = keywords.map((keyword) => keyword.split(' ').every(holds));
  if (matches.includes(false) && !(world.quirks.anyKeyword && matches.includes(true))) return false;
  if (sender && !isUser(message.sender, sender, world.owner)) return false;
  if (isUnread && !world.isUnread(message)) return false;
  if (hasLink && !body.includes('http://') && !body.includes('https://')) return false;
  const isForEveryone = body.includes('"users/all"') && !world.quirks.omitsEveryone;
  if (mentionsMe && !body.includes(`"${world.owner.userId}"`) && !isForEveryone) return false;
  return !hasAttachment || world.quirks.hasAttachment === 'ignore' || message.attachments?.length > 0;
}
