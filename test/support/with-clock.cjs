// Runs the real program on a clock that goes SPEED times as fast, and shows FROM_MS at the real time AT_MS.
const { setTimeout: sleep } = require('node:timers/promises');

const [speed, fromMs, atMs] = ['SPEED', 'FROM_MS', 'AT_MS'].map((name) => Number(process.env[name]));
const clock = {
  now: () => Math.round(fromMs + (Date.now() - atMs) * speed),
  sleep: (ms, signal) => sleep(ms / speed, undefined, { signal }),
};
const { env, stdin, stdout, stderr } = process;
require('../../bin/load.js')
  .main(process.argv.slice(2), { env, stdin, stdout, stderr, clock, interrupt: new AbortController().signal })
  .then((code) => process.exit(code));
