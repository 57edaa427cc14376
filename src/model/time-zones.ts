import { MINUTE_MS } from '../base/time.ts';

// An abbreviation is not a zone: `date` prints CST in Chicago, Havana and Shanghai. The offsets come from Node's own data.

/** A zone that stands for all with its rules, and its abbreviations: the standard one, and then the summer one. */
const ABBREVIATIONS: Record<string, string> = {
  'Africa/Johannesburg': 'SAST',
  'Africa/Lagos': 'WAT',
  'Africa/Maputo': 'CAT',
  'Africa/Nairobi': 'EAT',
  'America/Adak': 'HST HDT',
  'America/Anchorage': 'AKST AKDT',
  'America/Argentina/Buenos_Aires': 'ART',
  'America/Bogota': 'COT',
  'America/Chicago': 'CST CDT',
  'America/Denver': 'MST MDT',
  'America/Halifax': 'AST ADT',
  'America/Havana': 'CST CDT',
  'America/Los_Angeles': 'PST PDT',
  'America/New_York': 'EST EDT',
  'America/Santiago': 'CLT CLST',
  'America/Sao_Paulo': 'BRT',
  'America/St_Johns': 'NST NDT',
  'Asia/Bangkok': 'ICT',
  'Asia/Dhaka': 'BST',
  'Asia/Dubai': 'GST',
  'Asia/Hong_Kong': 'HKT',
  'Asia/Jakarta': 'WIB',
  'Asia/Jayapura': 'WIT',
  'Asia/Jerusalem': 'IST IDT',
  'Asia/Karachi': 'PKT',
  'Asia/Kathmandu': 'NPT',
  'Asia/Kolkata': 'IST',
  'Asia/Kuala_Lumpur': 'MYT',
  'Asia/Makassar': 'WITA',
  'Asia/Manila': 'PST',
  'Asia/Riyadh': 'AST',
  'Asia/Seoul': 'KST',
  'Asia/Shanghai': 'CST',
  'Asia/Singapore': 'SGT',
  'Asia/Taipei': 'CST',
  'Asia/Tokyo': 'JST',
  'Australia/Adelaide': 'ACST ACDT',
  'Australia/Perth': 'AWST',
  'Australia/Sydney': 'AEST AEDT',
  'Europe/Athens': 'EET EEST',
  'Europe/Berlin': 'CET CEST',
  'Europe/Dublin': 'GMT IST',
  'Europe/Lisbon': 'WET WEST',
  'Europe/London': 'GMT BST',
  'Europe/Jersey': 'GMT BST',
  'Europe/Moscow': 'MSK',
  'Pacific/Auckland': 'NZST NZDT',
  'Pacific/Guam': 'CHST',
  'Pacific/Pago_Pago': 'SST',
};

/** These follow the clocks through the year. */
const ALL_YEAR: Record<string, string> = {
  ET: 'America/New_York',
  CT: 'America/Chicago',
  MT: 'America/Denver',
  PT: 'America/Los_Angeles',
};

const OFFSET = /^(?:z|ut|utc|gmt)$|^(?:utc|gmt)?([+-])(\d\d?)(?::?([0-5]\d))?$/i;

/** What a zone's text may mean: a place, and the milliseconds by which its clocks are ahead of UTC. */
export interface Meaning {
  zone: string;
  offsetMs: number;
}

function fixedOffset(text: string): number | undefined {
  const match = OFFSET.exec(text);
  if (!match) return undefined;
  const [, sign, hours = 0, minutes = 0] = match;
  return Number(hours) < 24 ? (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS : undefined;
}

/** With no zone, the local one's. */
function nameAt(ms: number, timeZoneName: 'long' | 'longOffset', timeZone?: string): string {
  const parts = new Intl.DateTimeFormat('en', { timeZone, timeZoneName }).formatToParts(ms);
  return parts.find(({ type }) => type === 'timeZoneName')?.value ?? '';
}

// Before standard time, an offset has seconds.
const offsetAt = (ms: number, zone: string): number =>
  fixedOffset(nameAt(ms, 'longOffset', zone).slice(0, 'GMT+00:00'.length)) ?? 0;

/** A time in the zone's standard or summer time of that year, whichever half of the world it is in. */
function timeInSeason(zone: string, year: number, isSummer: boolean): number {
  const [january, july] = [Date.UTC(year, 0, 15), Date.UTC(year, 6, 15)];
  const isSouthern = offsetAt(january, zone) > offsetAt(july, zone);
  return isSouthern === isSummer ? january : july;
}

function meaningsOfAbbreviation(abbreviation: string, year: number): Meaning[] {
  const meanings = Object.entries(ABBREVIATIONS).flatMap(([zone, names]) => {
    const season = names.split(' ').indexOf(abbreviation);
    if (season < 0) return [];
    const ms = timeInSeason(zone, year, season > 0);
    return { zone, offsetMs: offsetAt(ms, zone), isLocal: nameAt(ms, 'long', zone) === nameAt(ms, 'long') };
  });
  const local = meanings.find(({ isLocal }) => isLocal);
  if (local) return [local];
  return meanings.filter(({ offsetMs }, index) => meanings.findIndex((one) => one.offsetMs === offsetMs) === index);
}

function meaningsOfName(zone: string, clockMs: number): Meaning[] {
  try {
    return [{ zone, offsetMs: offsetAt(clockMs - offsetAt(clockMs, zone), zone) }];
  } catch (error) {
    if (error instanceof RangeError) return [];
    throw error;
  }
}

/** The local zone's abbreviations in that year, by their offsets. A zone may have none. */
export function localAbbreviations(year: number): Map<number, string> {
  const found = new Map<number, string>();
  for (const ms of [Date.UTC(year, 0, 15), Date.UTC(year, 6, 15)]) {
    const offsetMs = 0 - new Date(ms).getTimezoneOffset() * MINUTE_MS;
    const name = nameAt(ms, 'long');
    const [zone, names = ''] = Object.entries(ABBREVIATIONS).find(([one]) => nameAt(ms, 'long', one) === name) ?? [];
    const [standard, summer] = names.split(' ');
    const isStandard = zone && offsetAt(timeInSeason(zone, year, false), zone) === offsetMs;
    const abbreviation = isStandard ? standard : summer;
    if (abbreviation) found.set(offsetMs, abbreviation);
  }
  return found;
}

/** Whether a word can only be meant as a zone. */
export function isZone(text: string): boolean {
  const word = text.toUpperCase();
  const isListed = Object.values(ABBREVIATIONS).some((names) => names.split(' ').includes(word));
  return isListed || word in ALL_YEAR || OFFSET.test(text) || text.includes('/');
}

/**
 * What an offset, an abbreviation or a name such as Europe/Paris may mean, when its clocks show `clockMs` read as UTC.
 * An abbreviation of the local zone means that zone alone.
 */
export function meaningsOf(text: string, clockMs: number): Meaning[] {
  const offsetMs = fixedOffset(text);
  if (offsetMs !== undefined) return [{ zone: text, offsetMs }];
  const word = text.toUpperCase();
  const zone = text.includes('/') ? text : ALL_YEAR[word];
  return zone ? meaningsOfName(zone, clockMs) : meaningsOfAbbreviation(word, new Date(clockMs).getUTCFullYear());
}
