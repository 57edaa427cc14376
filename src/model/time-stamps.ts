import { twoDigits } from '../base/text.ts';
import { isZone } from './time-zones.ts';

// Programs print a time in many orders. Each is rewritten here with the year first, and its zone is set apart.

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const MONTH = `(${MONTHS.join('|')})[a-z]{0,6}\\.?`;
const CLOCK = String.raw`\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[ap]m)?`;

/** An offset, perhaps with a name that only repeats it; or a name alone. `9:00-10:00` has neither. */
const ZONE = String.raw`(?<=\d{4}.*| )((?:utc|gmt)?[+-]\d[\d:]{0,4}|z(?=\[))(?: [a-z]{2,5}| [+-]\d+| \(.*\)|\[.*\])?|([a-z][\w/+-]*)`;
/** `date` puts the year after the zone, and git before it. */
const ZONED = new RegExp(
  String.raw`^(.*?(?:${CLOCK}|\d ?[ap]m|noon|midnight|t\d{6}(?:\.\d+)?)(?: \d{4})?) ?(?:${ZONE})( \d{4})?$`,
  'i',
);

const monthNumber = (name: string): number => MONTHS.indexOf(name.toLowerCase()) + 1;

function hourOfDay(hour: string, half: string): string {
  return Number(hour) > 12 ? hour : twoDigits((Number(hour) % 12) + (/pm|午後|下午|오후/i.test(half) ? 12 : 0));
}

type Rewrite = [pattern: RegExp, replace: (found: string, ...parts: string[]) => string];

/** In order. The weekday of a whole date adds nothing, and goes. */
const REWRITES: Rewrite[] = [
  [/^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? (?=.*\d{4})/i, () => ''],
  // ISO 8601 without separators, and the names of files.
  [/^(\d{4})(\d\d)(\d\d)$/, (_, year, month, day) => `${year}-${month}-${day}`],
  [
    /^(\d{4})(\d\d)(\d\d)[t_ -]?(\d\d):?(\d\d):?(\d\d(?:\.\d+)?)?$/i,
    (_, year, month, day, hour, minute, second = '00') => `${year}-${month}-${day} ${hour}:${minute}:${second}`,
  ],
  // `date` and git; JavaScript; mail, and the logs of web servers.
  [
    new RegExp(`^${MONTH} (\\d\\d?) (${CLOCK}) (\\d{4})$`, 'i'),
    (_, month, day, clock, year) => `${year}-${monthNumber(month)}-${day} ${clock}`,
  ],
  [
    new RegExp(`^(\\d\\d?) ${MONTH} (${CLOCK}) (\\d{4})$`, 'i'),
    (_, day, month, clock, year) => `${year}-${monthNumber(month)}-${day} ${clock}`,
  ],
  [
    new RegExp(`^${MONTH} (\\d\\d?),? (\\d{4}),? (${CLOCK})$`, 'i'),
    (_, month, day, year, clock) => `${year}-${monthNumber(month)}-${day} ${clock}`,
  ],
  [
    new RegExp(`^(\\d\\d?)[ /-]${MONTH}[ /-](\\d{4})[ :](${CLOCK})$`, 'i'),
    (_, day, month, year, clock) => `${year}-${monthNumber(month)}-${day} ${clock}`,
  ],
  [/^(\d{4}-\S+ )(\d\d?)(:\S+?) ?([ap]m)$/i, (_, date, hour, rest, half) => date + hourOfDay(hour, half) + rest],
];

/** Chinese, Japanese and Korean put a unit after each number. */
const UNIT_REWRITES: Rewrite[] = [
  [/ ?(\([月火水木金土日월화수목금토일]\)|.曜日|.요일|(星期|週|周).) ?/, () => ' '],
  [/^(\d{4}) ?[年년] ?(\d\d?) ?[月월]$/, (_, year, month) => `${year}-${month}`],
  [/^(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?) ?[日号일.] ?/, (_, year, month, day) => `${year}-${month}-${day} `],
  [
    /(\d\d?) ?[時时点시] ?(?:(\d\d?) ?[分분] ?)?(?:(\d\d?) ?[秒초])?/,
    (_, hour, minute = '0', second = '0') => `${hour}:${minute.padStart(2, '0')}:${second.padStart(2, '0')} `,
  ],
  [/(午前|午後|上午|下午|오전|오후) ?(\d\d?)/, (_, half, hour) => hourOfDay(hour, half)],
];

function rewritten(text: string, rewrites: Rewrite[]): string {
  return rewrites
    .reduce((result, [pattern, replace]) => result.replace(pattern, replace).trim(), text)
    .replace(/ +/g, ' ');
}

/** A time without its zone, and with the year first if it is in a form that programs print. */
export function splitStamp(stamp: string): { text: string; zone?: string } {
  const whole = rewritten(stamp.replace(/^\[(.*)\]$/, '$1'), UNIT_REWRITES);
  const [, before = '', offset, name, year = ''] = ZONED.exec(whole) ?? [];
  const zone = offset ?? (name && isZone(name) ? name : undefined);
  return { text: rewritten(zone ? before + year : whole, REWRITES), zone };
}
