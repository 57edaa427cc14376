// The site's search, bundled for a browser. The build runs this file, and puts only the result in the program.
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

const { outputFiles } = buildSync({
  entryPoints: [fileURLToPath(new URL('browser/main.ts', import.meta.url))],
  bundle: true,
  minify: true,
  target: 'es2022',
  // The engine for --regex, which a query cannot ask for.
  external: ['./pattern.ts'],
  write: false,
});

export const SEARCH_SCRIPT = outputFiles[0].text;
