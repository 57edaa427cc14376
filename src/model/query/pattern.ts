import { RE2JS } from 're2js';
import { messageOf, usageError } from '../../base/errors.ts';

/** Each character of the text can take a step for each instruction, and a counted repeat makes many. */
const MOST_INSTRUCTIONS = 3000;

/** RE2 takes time in step with the text, whatever the pattern. JavaScript's own engine can take years. */
export function compilePattern(pattern: string): RE2JS {
  let compiled: RE2JS;
  try {
    compiled = RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE | RE2JS.MULTILINE);
  } catch (error) {
    throw usageError(
      `--regex is not a valid pattern: ${messageOf(error).replace(/^error parsing regexp: /, '')}`,
      'It takes RE2 syntax, which has no back-references or look-around.',
    );
  }
  if (compiled.programSize() > MOST_INSTRUCTIONS)
    throw usageError('--regex has so many repeats that it would be too slow.', 'Use * or + in place of {…}.');
  return compiled;
}
