/** Nanoseconds since 1970. */
export function nanos(time) {
  const [, whole, fraction = '', zone] = /^(.{19})(?:\.(\d+))?(.+)$/.exec(time);
  return BigInt(Date.parse(whole + zone)) * 1_000_000n + BigInt(fraction.padEnd(9, '0'));
}

export const nanosOfMs = (ms) => BigInt(Math.round(ms)) * 1_000_000n;

/** As the service writes a time: with 0, 3 or 6 fractional digits. */
export function timestamp(ms, extraMicros = 0) {
  const micros = Math.round(ms) * 1000 + Math.round(extraMicros);
  const text = new Date(Math.floor(micros / 1000)).toISOString();
  return micros % 1000 ? text.replace('Z', `${String(micros % 1000).padStart(3, '0')}Z`) : text.replace('.000Z', 'Z');
}
