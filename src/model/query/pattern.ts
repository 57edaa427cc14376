import { RE2JS } from 're2js';
import { messageOf, usageError } from '../../base/errors.ts';

/** RE2 takes time in step with the text, whatever the pattern. JavaScript's own engine can take years. */
export function compilePattern(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE | RE2JS.MULTILINE);
  } catch (error) {
    throw usageError(
      `--regex is not a valid pattern: ${messageOf(error).replace(/^error parsing regexp: /, '')}`,
      'It takes RE2 syntax, which has no back-references or look-around.',
    );
  }
}
