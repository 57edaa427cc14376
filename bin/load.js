// Loads the bundle's chunks with V8's compiled code, which Node 20 cannot cache by itself. The cache is kept beside
// the chunks, so it goes when they do. V8 checks it, and where the folder is read-only each run simply compiles.
const fs = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const DIST = join(__dirname, '..', 'dist');
const COMPILED = join(DIST, 'compiled');
const modules = new Map();
const uncached = new Map();

function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function load(name) {
  if (!modules.has(name)) {
    const filename = join(DIST, name);
    const cachePath = join(COMPILED, `${name}.${process.version}.${process.arch}`);
    const cachedData = attempt(() => fs.readFileSync(cachePath));
    const source = `(function (module, exports, require, __filename, __dirname) {${fs.readFileSync(filename, 'utf8')}\n})`;
    const script = new Script(source, { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) uncached.set(cachePath, script);

    const module = { exports: {} };
    modules.set(name, module);
    const requireChunk = (id) => (id.startsWith('./') ? load(id.slice(2)) : require(id));
    script.runInThisContext()(module, module.exports, requireChunk, filename, DIST);
  }
  return modules.get(name).exports;
}

// At exit, the cache also holds every function that the run compiled.
process.on('exit', () => {
  for (const [path, script] of uncached) {
    attempt(() => {
      fs.mkdirSync(COMPILED, { recursive: true });
      fs.accessSync(COMPILED, fs.constants.W_OK);
      fs.writeFileSync(`${path}.${process.pid}`, script.createCachedData());
      fs.renameSync(`${path}.${process.pid}`, path);
    });
  }
});

module.exports = { load };
