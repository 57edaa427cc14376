// Runs the real program on a clock that skips its waits, until it is as far ahead as the file `skip-to` allows.
// The file `skipped` says how far that is, in milliseconds.
const { readFileSync, renameSync, writeFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');

let skippedMs = 0;
const now = () => Date.now() + skippedMs;
/** The first child is the shell that restores the terminal. */
const isCommandRunning = () => process.getActiveResourcesInfo().filter((kind) => kind === 'ProcessWrap').length > 1;

async function skippingSleep(ms, signal) {
  const untilMs = now() + ms;
  for (let pauseMs = 1; now() < untilMs; pauseMs = 10) {
    await sleep(pauseMs, undefined, { signal });
    const stepMs = Math.min(untilMs - now(), Number(readFileSync('skip-to', 'utf8')) - skippedMs);
    if (stepMs <= 0 || isCommandRunning()) continue;
    skippedMs += stepMs;
    writeFileSync('skipping', String(skippedMs));
    renameSync('skipping', 'skipped');
  }
}

const { env, stdin, stdout, stderr } = process;
const clock = { now, sleep: skippingSleep };
require('../../bin/load.js')
  .main(process.argv.slice(2), { env, stdin, stdout, stderr, clock, interrupt: new AbortController().signal })
  .then((code) => process.exit(code));
