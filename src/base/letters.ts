import { LETTER_FORMS } from './letter-forms.ts';

/** Accents, the optional vowel points of Hebrew and Arabic, and the stroke that only stretches an Arabic word. */
const OPTIONAL = /[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0640]|(?=\p{Mn})[\u0591-\u074a\u0898-\u08ff]/gu;
const OTHER_FORM = new RegExp(`[${LETTER_FORMS.map(([, others]) => others).join('')}]`, 'g');

function plainForm(character: string): string {
  return LETTER_FORMS.find(([, others]) => others.includes(character))?.[0] ?? character;
}

/** `é`, `ø` and `œ` become `e`, `o` and `oe`, and the forms of an Arabic letter become one. */
export function baseLetters(text: string): string {
  return text.normalize('NFD').replace(OPTIONAL, '').normalize('NFC').replace(OTHER_FORM, plainForm);
}
