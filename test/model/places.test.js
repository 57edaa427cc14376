import assert from 'node:assert/strict';
import test from 'node:test';
import { termOf } from '../../src/model/query/filters.ts';
import { describe, placesNamedBy } from '../../src/model/query/term.ts';

test('--in twice is the same tree as an OR, and once is as cursor files know it', () => {
  const flags = termOf({ conversation: ['A', 'B'], query: ['x'] });
  assert.deepEqual(describe(flags), describe(termOf({ query: ['(in:A OR in:B) x'] })));
  assert.equal(describe(termOf({ conversation: ['A'], query: ['x'] })), 'and(in:"A" word:"x")');
  assert.equal(describe(termOf({ conversation: ['A'] })), 'in:"A"');
});

test('finds the places to which every match is confined', () => {
  const cases = {
    'in:A x': ['A'],
    'in:A OR in:B x': ['A', 'B'],
    'in:A OR in:A': ['A'],
    '(in:A x) OR (in:B y)': ['A', 'B'],
    '(in:A OR in:B) in:C': ['C'],
    '((in:A OR in:B) x) OR (in:C -in:D)': ['A', 'B', 'C'],
    '-(-in:A -in:B)': ['A', 'B'],
    '-(-in:A OR x)': ['A'],
    '': undefined,
    x: undefined,
    '-in:A': undefined,
    'in:A OR x': undefined,
    '-(in:A OR in:B)': undefined,
    '-(-in:A x)': undefined,
  };
  for (const [query, places] of Object.entries(cases))
    assert.deepEqual(placesNamedBy(termOf({ query: [query] })), places, query);
});
