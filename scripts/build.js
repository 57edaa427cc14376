import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, transform } from 'esbuild';
import { writeDemo } from './demo/write.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

/** Rarely needed, so they load from node_modules. Whatever a search needs is bundled. */
const EXTERNAL = /^(google-auth-library|chrono-node\/en)$/;

const speed = {
  name: 'speed',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: EXTERNAL }, () => ({ external: true }));

    // Parts of undici for form bodies and for old processors. Left out, they are not read at every start.
    onResolve({ filter: /^\.\.\/(web\/fetch\/body|llhttp\/llhttp-wasm)\.js$/ }, ({ path }) => ({
      path: path.replace('..', 'undici/lib'),
      external: true,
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

    // cli-table3 comes with an old string-width, which gets newer emoji and links wrong.
    onResolve({ filter: /^string-width$/ }, ({ importer }) =>
      importer.includes('cli-table3') ? { path: 'width', namespace: 'our-width' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'our-width' }, () => ({
      contents: "module.exports = require('./src/output/people/width.ts').widthOf;",
      resolveDir: root,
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
  plugins: [speed],
  metafile: true,
  write: false,
});

const chunks = new Map();
for (const { path, text } of outputFiles) {
  const { code } = await transform(text, {
    format: 'cjs',
    target: 'node20',
    supported: { 'dynamic-import': false },
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
  });
  // The form that bin/load.js reads.
  chunks.set(basename(path), `'./${basename(path)}'(module, exports, require, __dirname) {'use strict';${code}}`);
}

// Every file costs a fraction of a millisecond to load, so the chunks that main always needs go into its file.
const withMain = new Set(['main.js']);
for (const name of withMain) {
  for (const { path, kind, external } of metafile.outputs[`dist/${name}`].imports) {
    if (kind === 'import-statement' && !external) withMain.add(basename(path));
  }
}

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
for (const name of chunks.keys()) {
  const held = name === 'main.js' ? [...withMain] : withMain.has(name) ? [] : [name];
  if (held.length > 0) writeFileSync(join(dist, name), `({${held.map((one) => chunks.get(one)).join(',\n')}})`);
}
writeFileSync(
  join(dist, 'THIRD-PARTY-LICENSES.txt'),
  licencesOf(Object.keys(metafile.inputs)).join(`\n${'-'.repeat(80)}\n`),
);
writeDemo(join(dist, 'demo'));
