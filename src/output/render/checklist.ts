import { safeText } from '../../base/safe-text.ts';
import { type Style, span } from '../../model/body/rich-text.ts';
import type { Check } from '../../model/check.ts';
import type { Terminal } from '../terminal.ts';
import { Painter } from './painter.ts';

const SIGNS: Record<Check['status'], [string, Style]> = {
  ok: ['✓', 'good'],
  note: ['!', 'strong'],
  failed: ['✗', 'bad'],
  skipped: ['-', 'faint'],
};

/** Not wrapped, so that the links and commands in a fix can be copied whole. */
export function checklist(checks: Check[], terminal: Terminal): string {
  const painter = new Painter(terminal);
  const lines = checks.flatMap(({ name, status, detail, fix }) => [
    painter.paint([span(...SIGNS[status]), span(' '), span(name, 'strong'), span(`: ${detail}`)]),
    ...(fix ? [safeText(fix).replace(/^/gm, '    ')] : []),
  ]);
  return lines.join('\n');
}
