import { fold, foldAccents } from '../base/text.ts';

/** People write a space's name with a # before it, as other chat programs do. */
export function withoutHash(text: string): string {
  return text.replace(/^#(?=.)/, '');
}

export function holdsPart(name: string | undefined, text: string): boolean {
  const part = foldAccents(withoutHash(text));
  return part !== '' && foldAccents(name ?? '').includes(part);
}

/** An alias or a saved search, in whatever case its name is typed. */
export function entryNamed(entries: ReadonlyMap<string, string>, typed: string): [string, string] | undefined {
  return [...entries].find(([name]) => fold(name) === fold(typed));
}
