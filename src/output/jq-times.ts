import { SECOND_MS } from '../base/time.ts';
import { localAbbreviations } from '../model/time-zones.ts';

// Definitions that go before a user's expression. jq reads no fraction of a second, which every time from Google has.
// Its WebAssembly build knows no time zone's name, gives every offset as 0, and lacks three of glibc's formats.

const USES_TIMES = /fromdate|strptime|strftime|strflocaltime/;

/** By their offsets in seconds. */
function zoneNames(year: number): Record<number, string> {
  const names = [...localAbbreviations(year)].map(([offsetMs, name]) => [offsetMs / SECOND_MS, name]);
  return { 0: 'UTC', ...Object.fromEntries(names) };
}

const definitions = (names: object): string => String.raw`
def _strptime($format): strptime($format);
def strptime($format):
  if type == "string" and ($format | endswith("%SZ")) then sub("\\.[0-9]+Z$"; "Z") end | _strptime($format);
def fromdateiso8601: strptime("%Y-%m-%dT%H:%M:%SZ") | mktime;
def fromdate: fromdateiso8601;

def _strftime($format): strftime($format);
def _offset: floor | (localtime | mktime) - .;
def _in_zone($format; $offset; $name):
  ((if $offset < 0 then "-" else "+" end) + ($offset | fabs | _strftime("%H%M"))) as $digits
  | {
      "%Z": ($name // $digits), "%z": $digits, "%s": (floor | tostring),
      "%k": "%_H", "%l": "%_I", "%P": (. + $offset | _strftime("%p") | ascii_downcase)
    } as $known
  | . + $offset | _strftime($format | gsub("(?<code>%.)"; $known[.code] // .code));
def strftime($format): if type == "array" then mktime end | _in_zone($format; 0; "UTC");
def strflocaltime($format):
  if type == "array" then mktime | . - (. - _offset | _offset) end
  | _offset as $offset | _in_zone($format; $offset; ${JSON.stringify(names)}[$offset | tostring]);
`;

/** Empty if the expression has no use for them. Finding the zone's names takes a while. */
export function timeDefinitions(expression: string, nowMs: number): string {
  if (!USES_TIMES.test(expression)) return '';
  return definitions(expression.includes('strflocaltime') ? zoneNames(new Date(nowMs).getFullYear()) : {});
}
