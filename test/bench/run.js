// Runs every benchmark, or those named: npm run bench -- search bulk
import { cpus } from 'node:os';
import { agent } from './agent.js';
import { archive } from './archive.js';
import { bulk } from './bulk.js';
import { commands } from './commands.js';
import { formats } from './formats.js';
import { oneSearch } from './one-search.js';
import { quota } from './quota.js';
import { roundTrips } from './round-trips.js';
import { largestMessages, scale } from './scale.js';
import { site } from './site.js';
import { ui } from './ui.js';

const BENCHMARKS = {
  search: oneSearch,
  commands,
  formats,
  scale,
  largest: largestMessages,
  archive,
  site,
  bulk,
  trips: roundTrips,
  quota,
  ui,
  agent,
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
if (!names.every((name) => name in BENCHMARKS))
  throw new Error(`The benchmarks are: ${Object.keys(BENCHMARKS).join(', ')}`);

console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} cores (${cpus()[0].model})\n`);
for (const name of names) await BENCHMARKS[name]();
