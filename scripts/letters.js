// Writes src/base/letter-forms.ts from Unicode's collation data, which Node has. Run it with a new Node, and raise
// LAYOUT in src/archive/index/database.ts if the table changes. Asking at run time would add 8 ms to a search.
import { writeFileSync } from 'node:fs';

const charactersFrom = (first, last) =>
  Array.from({ length: last - first + 1 }, (_, index) => String.fromCodePoint(first + index));

const latin = charactersFrom(0x61, 0x7a);
const arabic = [...charactersFrom(0x627, 0x63a), ...charactersFrom(0x641, 0x64a)];

/** Of two plain forms that fit, the earlier is taken. */
const SCRIPTS = [
  { pattern: /\p{Nd}/u, language: 'en', plain: charactersFrom(0x30, 0x39) },
  {
    pattern: /\p{Script=Latin}/u,
    language: 'en',
    plain: [...latin, ...latin.flatMap((first) => latin.map((second) => first + second))],
  },
  { pattern: /\p{Script=Cyrillic}/u, language: 'en', plain: charactersFrom(0x430, 0x44f) },
  // The rules for Persian are those that join the Arabic, Persian and Urdu forms of a letter.
  { pattern: /\p{Script=Arabic}/u, language: 'fa', plain: arabic.reverse() },
];

// Normalizing takes care of the others.
const characters = charactersFrom(0x80, 0xffff).filter(
  (one) => /[\p{L}\p{Nd}]/u.test(one) && one.normalize('NFKD') === one,
);

const forms = new Map();
for (const character of characters) {
  const { language, plain } = SCRIPTS.find(({ pattern }) => pattern.test(character)) ?? {};
  if (!plain) continue;
  const { compare } = new Intl.Collator(language, { sensitivity: 'base' });
  const form = plain.find((one) => compare(one, character) === 0);
  if (form && form !== character.toLowerCase()) forms.set(form, (forms.get(form) ?? '') + character);
}

const rows = [...forms].sort().map(([form, others]) => `  ['${form}', '${others}'],\n`);
writeFileSync(
  new URL('../src/base/letter-forms.ts', import.meta.url),
  `// Written by scripts/letters.js, from Unicode ${process.versions.unicode} and CLDR ${process.versions.cldr}.

/** Each plain letter or digit, and the characters that Unicode sorts as the same. */
export const LETTER_FORMS: [plain: string, others: string][] = [
${rows.join('')}];
`,
);
