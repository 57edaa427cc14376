// What Node 22 has built in, for Node 20: V8's compiled code, kept between runs.
const fs = require('node:fs');
const { basename, join } = require('node:path');
const { Script } = require('node:vm');
const { crc32 } = require('node:zlib');

/**
 * Only the functions that have run are saved, since loading the rest costs more than compiling one when it is needed.
 * Each of the first few runs adds the functions that it used.
 */
const RUNS_THAT_ADD = 4;

/** V8 checks only the length of the source, and crashes on damaged code. So a cache file starts with a sum of both. */
function checksum(source, code) {
  return Buffer.from(new Uint32Array([crc32(code, crc32(source))]).buffer);
}

/** After the sum come the number of runs that have added to it, and the code. */
function readCode(path, source) {
  try {
    const stored = fs.readFileSync(path);
    const isWhole = checksum(source, stored.subarray(8)).equals(stored.subarray(0, 4));
    return isWhole ? { runs: stored[4], cachedData: stored.subarray(8) } : {};
  } catch {
    return {};
  }
}

function saveCode(folder, { path, source, script, runs }) {
  try {
    fs.mkdirSync(folder, { recursive: true });
    fs.accessSync(folder, fs.constants.W_OK);
    const code = script.createCachedData();
    fs.writeFileSync(`${path}.${process.pid}`, Buffer.concat([checksum(source, code), Buffer.of(runs, 0, 0, 0), code]));
    fs.renameSync(`${path}.${process.pid}`, path);
  } catch {}
}

/** A `require` for the bundle's files, which as scripts come to the value that they export. */
exports.cachingRequire = (folder) => {
  const unsaved = [];
  // Each command runs other parts of the main file.
  const command = /^[a-z_]{2,15}$/.exec(process.argv[2] ?? '')?.[0] ?? '';
  process.on('exit', () => {
    for (const file of unsaved) saveCode(folder, file);
  });
  return (filename) => {
    const name = basename(filename).replace(/^main\b/, `main-${command}`);
    const path = join(folder, `${name}.${process.version}.${process.arch}`);
    const source = fs.readFileSync(filename);
    const { runs = 0, cachedData } = readCode(path, source);
    const script = new Script(source.toString(), { filename, cachedData });
    const runsKept = script.cachedDataRejected ? 0 : runs;
    if (runsKept < RUNS_THAT_ADD) unsaved.push({ path, source, script, runs: runsKept + 1 });
    return script.runInThisContext();
  };
};
