// Loads the bundle. Each of its files holds one or more chunks, as functions under their names.
const nodeModule = require('node:module');
const { join } = require('node:path');

const DIST = join(__dirname, '..', 'dist');
/** Beside the bundle, so that it goes when that does. Where the folder is read-only, each run simply compiles. */
const COMPILED = join(DIST, 'compiled');
const factories = {};
const modules = {};

nodeModule.enableCompileCache?.(COMPILED);
const requireFile = nodeModule.enableCompileCache ? require : require('./compile-cache.js').cachingRequire(COMPILED);

function load(id) {
  if (!id.startsWith('./')) return require(id);
  if (!modules[id]) {
    if (!factories[id]) Object.assign(factories, requireFile(join(DIST, id)));
    modules[id] = { exports: {}, path: DIST };
    factories[id](modules[id], modules[id].exports, load);
  }
  return modules[id].exports;
}

module.exports = load('./main.js');
