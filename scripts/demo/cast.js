// Everyone and everything in the demo is made up.

const person = (id, displayName, name) => ({
  userId: `users/1000${id}`,
  displayName,
  email: `${name}@example.com`,
  userType: 'HUMAN',
});

export const PEOPLE = {
  sam: person(1, 'Sam Rivera', 'sam'),
  ana: person(2, 'Ana Silva', 'ana'),
  ben: person(3, 'Ben Okafor', 'ben'),
  yuki: person(4, '田中 由紀', 'yuki'),
  layla: person(5, 'ليلى حداد', 'layla'),
  priya: person(6, 'Priya Nair', 'priya'),
  olga: person(7, 'Ольга Мельник', 'olga'),
  jonas: person(8, 'Jonas Müller', 'jonas'),
  bot: { userId: 'users/20001', displayName: 'Pipeline', userType: 'APP' },
};

export const ME = PEOPLE.sam;

/** The first member owns a space, and the second manages it. */
export const CONVERSATIONS = {
  release: { id: 'AAAArelease', name: 'Release Train', members: 'ana sam ben priya jonas yuki bot' },
  incidents: { id: 'AAAAincident', name: 'Incidents', members: 'ben priya sam ana olga bot' },
  design: { id: 'AAAAdesign', name: 'Design Review', members: 'layla jonas sam ana yuki' },
  standup: { id: 'AAAAstandup', name: 'Platform Standup', members: 'sam ana ben priya olga' },
  tokyo: { id: 'AAAAtokyo', name: '東京オフィス', members: 'yuki sam ana' },
  cafe: { id: 'AAAAcafe', name: 'Café ☕', members: 'jonas layla sam ana ben yuki priya olga' },
  ana: { id: 'DMana', type: 'DIRECT_MESSAGE', members: 'sam ana' },
  ben: { id: 'DMben', type: 'DIRECT_MESSAGE', members: 'sam ben' },
  offsite: { id: 'AAAAoffsite', type: 'GROUP_CHAT', members: 'sam priya jonas' },
};
