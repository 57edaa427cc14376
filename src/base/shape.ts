import { isObject } from './json.ts';

/**
 * Checks a stored file or a record from the service. It copies nothing, so fields that it does not name are kept.
 * A schema library would add its own start to every search.
 */
export type Shape<T> = (value: unknown) => value is T;

/** The type checker holds these to the type: each required field needs a shape, and no shape may be of the wrong kind. */
type Fields<T> = { [Name in keyof T]: Shape<T[Name]> };

export const text: Shape<string> = (value) => typeof value === 'string';
export const nonEmptyText: Shape<string> = (value): value is string => text(value) && value !== '';
export const number: Shape<number> = (value) => typeof value === 'number';
export const boolean: Shape<boolean> = (value) => typeof value === 'boolean';

export function matching(pattern: RegExp): Shape<string> {
  return (value): value is string => text(value) && pattern.test(value);
}

export function oneOf<const T>(...allowed: T[]): Shape<T> {
  return (value): value is T => allowed.includes(value as T);
}

/** `null` counts as absent, since JSON has no other way to say so. */
export function optional<T>(shape: Shape<T>): Shape<T | undefined> {
  return (value): value is T | undefined => value === undefined || value === null || shape(value);
}

export function either<A, B>(first: Shape<A>, second: Shape<B>): Shape<A | B> {
  return (value) => first(value) || second(value);
}

export function list<T>(item: Shape<T>): Shape<T[]> {
  return (value): value is T[] => Array.isArray(value) && value.every(item);
}

/** An object with any keys. */
export function dictionary<T>(entry: Shape<T>): Shape<Record<string, T>> {
  return (value): value is Record<string, T> => isObject(value) && Object.values(value).every(entry);
}

export function record<T>(fields: Fields<T>): Shape<T> {
  const shapes = fields as Record<string, Shape<unknown>>;
  const checks = Object.entries(shapes).map(([name, shape]) => ({ name, shape }));
  return (value): value is T => isObject(value) && checks.every(({ name, shape }) => shape(value[name]));
}
