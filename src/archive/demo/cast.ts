import { CONVERSATION_TYPES, type User } from '../../model/records.ts';

// Everyone and everything in the demo is made up.

export interface Room {
  conversationId: string;
  name?: string;
  type: string;
  members: User[];
}

const person = (id: number, displayName: string, name: string): User => ({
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
  alerts: { userId: 'users/20002', displayName: 'Alertmanager', userType: 'APP' },
};

export type Who = keyof typeof PEOPLE;

export const OWNER = PEOPLE.sam;

const room = (id: string, type: string, members: string, name?: string): Room => ({
  conversationId: `spaces/${id}`,
  name,
  type,
  members: members.split(' ').map((who) => PEOPLE[who as Who]),
});
const space = (id: string, name: string, members: string): Room => room(id, CONVERSATION_TYPES.space, members, name);

/** The first member owns a space, and the second manages it. */
export const ROOMS = {
  release: space('AAAArelease', 'Release Train', 'ana sam ben priya jonas yuki bot'),
  incidents: space('AAAAincident', 'Incidents', 'ben priya sam ana olga bot alerts'),
  design: space('AAAAdesign', 'Design Review', 'layla jonas sam ana yuki'),
  standup: space('AAAAstandup', 'Platform Standup', 'sam ana ben priya olga'),
  tokyo: space('AAAAtokyo', '東京オフィス', 'yuki sam ana'),
  cafe: space('AAAAcafe', 'Café ☕', 'jonas layla sam ana ben yuki priya olga'),
  alerts: space('AAAAalerts', 'Alerts', 'ben olga sam alerts'),
  /** Muted. */
  vendors: space('AAAAvendors', 'Vendor Updates', 'priya jonas sam'),
  ana: room('DMana', CONVERSATION_TYPES.dm, 'sam ana'),
  ben: room('DMben', CONVERSATION_TYPES.dm, 'sam ben'),
  offsite: room('AAAAoffsite', CONVERSATION_TYPES.group, 'sam priya jonas'),
};
