import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, transform } from 'esbuild';
import { SEARCH_SCRIPT } from '../src/output/html/search-script.js';

// Bundles the program into CommonJS chunks that load on demand. Source maps are read only for a --verbose stack.
// Packages that exist only inside the bundle are development dependencies, with their notices in THIRD-PARTY-LICENSES.txt.
// pi-tui says that it needs Node 22. The parts that we bundle run on Node 20, and the tests check that.

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

const speed = {
  name: 'speed',
  setup({ onResolve, onLoad }) {
    // Parts of undici for form bodies and for old processors. Left out, they are not read at every start.
    onResolve({ filter: /^\.\.\/(web\/fetch\/body|llhttp\/llhttp-wasm)\.js$/ }, ({ path }) => ({
      path: path.replace('..', 'undici/lib'),
      external: true,
    }));

    // undici loads its HTTP/2 client up front, though we have it speak only HTTP/1.1.
    onLoad({ filter: /undici.lib.dispatcher.client-h2\.js$/ }, () => ({ contents: 'module.exports = undefined;' }));

    // All that undici uses of this module is one default.
    onResolve({ filter: /^node:http$/ }, ({ path, importer }) =>
      importer.includes('undici') ? { path, namespace: 'http' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'http' }, () => ({ contents: 'exports.maxHeaderSize = 16384;' }));

    // Loading this opens stderr, and undici only ever calls it as a function.
    onResolve({ filter: /^node:assert$/ }, ({ path, importer }) =>
      importer.includes('undici') ? { path, namespace: 'assert' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'assert' }, () => ({
      contents: "module.exports = (ok, message) => ok || process.getBuiltinModule('node:assert')(ok, message);",
    }));

    // commander loads this up front, for a feature that we do not use.
    onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.includes('commander') ? { path, namespace: 'deferred' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'deferred' }, ({ path }) => ({
      contents: `module.exports = new Proxy({}, { get: (_, name) => process.getBuiltinModule('${path}')[name] });`,
    }));

    // For a debugging message, cli-table3 shortens the whole cell again at each line: minutes for a long message.
    onLoad({ filter: /cli-table3.src.cell\.js$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const contents = source.replace('utils.truncate(this.content, 10, this.truncate)', "''");
      if (contents === source) throw new Error('cli-table3 has changed: check whether it still needs this.');
      return { contents };
    });

    // Each step of undo is a whole copy of the draft, and 1,000 copies of one with many lines take 350 MB.
    onLoad({ filter: /pi-tui.dist.undo-stack\.js$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const contents = source.replace('UNDO_STACK_LIMIT = 1000', 'UNDO_STACK_LIMIT = 50');
      if (contents === source) throw new Error('pi-tui has changed: check whether it still needs this.');
      return { contents };
    });

    // Only what is used of pi-tui is bundled. Its native helper, for the clipboard and modifier keys, is not.
    onResolve({ filter: /^\.\.?\/.*\.js$/ }, ({ path, importer, resolveDir }) => {
      if (!importer.includes('pi-tui')) return undefined;
      return path.endsWith('native-platform.js')
        ? { path, namespace: 'no-native', sideEffects: false }
        : { path: join(resolveDir, path), sideEffects: false };
    });
    onResolve({ filter: /^marked/ }, ({ path }) => ({ path, external: true, sideEffects: false }));
    onLoad({ filter: /./, namespace: 'no-native' }, () => ({
      contents: 'export const getNativePlatformHelper = () => {}, getNativeClipboard = () => {};',
    }));

    // The MCP server library holds a copy of Ajv, for schemas that are not written in zod. We have none.
    onResolve({ filter: /^@modelcontextprotocol\/server\/_shims$/ }, ({ path }) => ({ path, namespace: 'no-ajv' }));
    onLoad({ filter: /./, namespace: 'no-ajv' }, () => ({
      contents: "export { default as process } from 'node:process'; export class DefaultJsonSchemaValidator {}",
    }));

    // cli-table3 comes with an old string-width, which gets newer emoji and links wrong.
    onResolve({ filter: /^string-width$/ }, ({ importer, namespace }) =>
      namespace === 'file'
        ? { path: 'width', namespace: importer.includes('cli-table3') ? 'our-width' : 'late-width' }
        : undefined,
    );
    // Starting string-width takes as long as the rest of a search, so only text that needs it pays.
    onLoad({ filter: /./, namespace: 'late-width' }, () => ({
      contents: "export default (text) => require('string-width').default(text);",
      resolveDir: root,
    }));
    onLoad({ filter: /./, namespace: 'our-width' }, () => ({
      contents: "module.exports = require('./src/output/render/width.ts').widthOf;",
      resolveDir: root,
    }));
  },
};

// The site's search is a bundle of its own, which the program holds as text.
const siteSearch = {
  name: 'site-search',
  setup({ onLoad }) {
    onLoad({ filter: /html.search-script\.js$/ }, () => ({
      contents: `export const SEARCH_SCRIPT = ${JSON.stringify(SEARCH_SCRIPT)};`,
    }));
  },
};

function licencesOf(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
    const file = readdirSync(join(root, folder)).find((entry) => /^licen[sc]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(root, folder, file), 'utf8') : ''}`;
  });
}

// esbuild splits only ES modules, and Node starts CommonJS faster. So: split first, then convert each chunk.
const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['src/main.ts'],
  outdir: dist,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  legalComments: 'none',
  // The first is large and seldom needed, and the others have compiled code in files of their own.
  external: ['google-auth-library', '@photostructure/sqlite', 'jq-wasm'],
  // main.ts starts itself only when the sources are run. bin/load.js gives each chunk its folder.
  define: { 'import.meta.filename': 'null', 'import.meta.dirname': 'module.path' },
  sourcemap: 'inline',
  sourcesContent: false,
  plugins: [speed, siteSearch],
  metafile: true,
  write: false,
});

const chunks = new Map();
for (const { path, text } of outputFiles) {
  const { code, map } = await transform(text, {
    sourcemap: true,
    sourcesContent: false,
    format: 'cjs',
    target: 'node20',
    supported: { 'dynamic-import': false },
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
  });
  chunks.set(basename(path), { code, map: JSON.parse(map) });
}

function withImports(name) {
  const names = new Set([name]);
  for (const one of names) {
    for (const { path, kind, external } of metafile.outputs[`dist/${one}`].imports) {
      if (kind === 'import-statement' && !external) names.add(basename(path));
    }
  }
  return [...names];
}

/** In the form that bin/load.js reads, with one source map for all the chunks. */
function writeChunks(file, names) {
  let text = "(typeof module === 'object' ? module : {}).exports = {\n";
  const sections = names.map((name) => {
    const { code, map } = chunks.get(name);
    // The brackets have V8 compile the function with its file, and so cache it.
    text += `'./${name}': (function (module, exports, require) {'use strict';\n`;
    const offset = { line: text.split('\n').length - 1, column: 0 };
    text += `${code}}),\n`;
    return { offset, map: { ...map, sources: map.sources.map((source) => source.replace(/^\.\.\//, '')) } };
  });
  writeFileSync(join(dist, file), `${text}};\n`);
  writeFileSync(join(dist, `${file}.map`), JSON.stringify({ version: 3, sections }));
}

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
// Every file costs a fraction of a millisecond to load, so those that every search needs take their imports in.
const withMain = withImports('main.js');
writeChunks('main.js', withMain);
for (const name of chunks.keys()) {
  const held = (name.startsWith('http1-') ? withImports(name) : [name]).filter((one) => !withMain.includes(one));
  if (held.length > 0) writeChunks(name, held);
}
writeFileSync(join(dist, 'package.json'), '{ "type": "commonjs" }\n');

// These packages hold a copy of another, without the text of its licence.
const inner = Object.entries({ llhttp: 'undici', 'content-type': '@modelcontextprotocol/server' }).map(
  ([name, outer]) =>
    `${name}, inside ${outer} (MIT)\n\n${readFileSync(join(root, 'scripts', `${name}-license.txt`), 'utf8')}`,
);
writeFileSync(
  join(dist, 'THIRD-PARTY-LICENSES.txt'),
  [...licencesOf(Object.keys(metafile.inputs)), ...inner].join(`\n${'-'.repeat(80)}\n`),
);
