import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dictionary, either, list, number, oneOf, optional, record, text } from '../../src/base/shape.ts';

test('a shape checks the fields that it names, at any depth, and lets others be', () => {
  const isSample = record({
    format: oneOf(1),
    name: optional(text),
    parts: optional(dictionary(list(either(number, record({ id: text }))))),
  });
  for (const value of [
    { format: 1 },
    { format: 1, name: null, other: [] },
    { format: 1, parts: { a: [1, { id: '' }] } },
  ])
    assert.ok(isSample(value), JSON.stringify(value));
  const badParts = [[], { a: 1 }, { a: [null] }, { a: [{}] }].map((parts) => ({ format: 1, parts }));
  for (const value of [undefined, null, [], {}, { format: '1' }, { format: 1, name: 0 }, ...badParts])
    assert.ok(!isSample(value), JSON.stringify(value));
});
