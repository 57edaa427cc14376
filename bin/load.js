// Loads the bundle with V8's compiled code, which Node 20 cannot cache by itself. The cache is kept beside the bundle,
// so it goes when that does. V8 checks it, and where the folder is read-only each run simply compiles.
const fs = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const DIST = join(__dirname, '..', 'dist');
const COMPILED = join(DIST, 'compiled');
const factories = {};
const modules = {};
const uncached = new Map();

function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** A file holds the chunk of its name, and perhaps others that are always needed with it. */
function readChunks(name) {
  const filename = join(DIST, name);
  const cachePath = join(COMPILED, `${name}.${process.version}.${process.arch}`);
  const cachedData = attempt(() => fs.readFileSync(cachePath));
  const script = new Script(fs.readFileSync(filename, 'utf8'), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(cachePath, filename);
  return script.runInThisContext();
}

function load(id) {
  if (!id.startsWith('./')) return require(id);
  if (!modules[id]) {
    if (!factories[id]) Object.assign(factories, readChunks(id));
    modules[id] = { exports: {} };
    factories[id](modules[id], modules[id].exports, load, DIST);
  }
  return modules[id].exports;
}

/** Every function, so that the cache serves other commands as well as the one that happened to come first. */
function compileWhole(filename) {
  const { setFlagsFromString } = require('node:v8');
  setFlagsFromString('--no-lazy');
  const script = new Script(fs.readFileSync(filename, 'utf8'), { filename: `${filename} ` });
  // V8 takes cached code only under the flags that it was saved with.
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

process.on('exit', () => {
  for (const [path, filename] of uncached) {
    attempt(() => {
      fs.mkdirSync(COMPILED, { recursive: true });
      fs.accessSync(COMPILED, fs.constants.W_OK);
      fs.writeFileSync(`${path}.${process.pid}`, compileWhole(filename));
      fs.renameSync(`${path}.${process.pid}`, path);
    });
  }
});

module.exports = load('./main.js');
