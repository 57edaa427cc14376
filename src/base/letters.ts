// Which letters readers take for the same is in Unicode's collation data, which Node has. A collator can only compare,
// so each unusual letter is compared with the plain ones of its script when it is first met.

/** Accents, the optional vowel points of Hebrew and Arabic, and the stroke that only stretches an Arabic word. */
const OPTIONAL = /[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0640]|(?=\p{Mn})[\u0591-\u074a\u0898-\u08ff]/gu;
/** A digit or a letter of the scripts below, other than the commonest plain ones. */
const UNUSUAL =
  /(?![\0-\x7fа-яА-Я\u0621-\u0628\u062a-\u0648\u064a])[\p{Nd}\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Arabic}]/gu;

function lettersFrom(first: string, last: string): string[] {
  const [from, to] = [first.charCodeAt(0), last.charCodeAt(0)];
  return Array.from({ length: to - from + 1 }, (_, index) => String.fromCharCode(from + index));
}

/** What a character may stand for, and the language whose rules decide. Of two that fit, the earlier is taken. */
function choicesFor(character: string): [language: string, plain: string[]] {
  if (/\p{Nd}/u.test(character)) return ['en', lettersFrom('0', '9')];
  if (/\p{Script=Cyrillic}/u.test(character)) return ['en', lettersFrom('а', 'я')];
  // The rules for Persian are those that join the Arabic, Persian and Urdu forms of a letter.
  if (/\p{Script=Arabic}/u.test(character))
    return ['fa', [...lettersFrom('\u0627', '\u063a'), ...lettersFrom('\u0641', '\u064a')].reverse()];
  const latin = lettersFrom('a', 'z');
  return ['en', [...latin, ...latin.flatMap((first) => latin.map((second) => first + second))]];
}

const known = new Map<string, string>();

function plainForm(character: string): string {
  let form = known.get(character);
  if (form === undefined) {
    const [language, plain] = choicesFor(character);
    const { compare } = new Intl.Collator(language, { sensitivity: 'base' });
    form = plain.find((one) => compare(one, character) === 0) ?? character;
    known.set(character, form);
  }
  return form;
}

/** `é`, `ø` and `œ` become `e`, `o` and `oe`; `أ` and `ک` become `ا` and `ك`. */
export function baseLetters(text: string): string {
  return text.normalize('NFD').replace(OPTIONAL, '').normalize('NFC').replace(UNUSUAL, plainForm);
}
