// What Node 22 has built in, for Node 20: V8's compiled code, kept between runs.
const fs = require('node:fs');
const { basename, join } = require('node:path');
const { Script } = require('node:vm');
const { crc32 } = require('node:zlib');

/** V8 checks only the length of the source, and crashes on damaged code. So a cache file starts with a sum of both. */
function checksum(source, code) {
  return Buffer.from(new Uint32Array([crc32(code, crc32(source))]).buffer);
}

function readCode(path, source) {
  try {
    const stored = fs.readFileSync(path);
    const code = stored.subarray(4);
    return checksum(source, code).equals(stored.subarray(0, 4)) ? code : undefined;
  } catch {
    return undefined;
  }
}

const compile = (source, options) => new Script(source.toString(), options);

function saveCode(folder, path, source, filename) {
  try {
    fs.mkdirSync(folder, { recursive: true });
    fs.accessSync(folder, fs.constants.W_OK);
    // Every function, so that the cache serves other commands as well as the one that happened to come first.
    const { setFlagsFromString } = require('node:v8');
    setFlagsFromString('--no-lazy');
    // At another offset, or V8 would hand back the script that it already has.
    const script = compile(source, { filename, columnOffset: 1 });
    // V8 takes cached code only under the flags that it was saved with.
    setFlagsFromString('--lazy');
    const code = script.createCachedData();
    fs.writeFileSync(`${path}.${process.pid}`, Buffer.concat([checksum(source, code), code]));
    fs.renameSync(`${path}.${process.pid}`, path);
  } catch {}
}

/** A `require` for the bundle's files, which as scripts come to the value that they export. */
exports.cachingRequire = (folder) => {
  const unsaved = [];
  process.on('exit', () => {
    for (const [path, source, filename] of unsaved) saveCode(folder, path, source, filename);
  });
  return (filename) => {
    const path = join(folder, `${basename(filename)}.${process.version}.${process.arch}`);
    const source = fs.readFileSync(filename);
    const cachedData = readCode(path, source);
    const script = compile(source, { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) unsaved.push([path, source, filename]);
    return script.runInThisContext();
  };
};
