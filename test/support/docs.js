import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './cli.js';

const inDocs = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));

export const PAGES = ['README.md', 'SKILL.md', 'CHANGELOG.md', ...inDocs.map((name) => join('docs', name))].map(
  (page) => join(ROOT, page),
);
