import type { Grouping, LabelledGroup } from '../model/counts.ts';
import { delimitedPrinter } from './choose-printer.ts';
import { jsonLinesPrinter, jsonPrinter } from './json.ts';
import type { Ending, Printer, Setting } from './printer.ts';

/** Takes all the groups in one batch, since a chart's scale depends on them all. */
export async function countsPrinter(by: Grouping, setting: Setting, ending: Ending): Promise<Printer<object>> {
  const { format, terminal, fields = ['key', 'count'] } = setting;
  if (format === 'table' && !setting.fields) {
    const { barChart } = await import('./render/chart.ts');
    return { rows: (groups) => barChart(groups as LabelledGroup[], by, terminal), end: () => '' };
  }
  if (format === 'markdown') {
    const { fieldTable } = await import('./render/markdown.ts');
    return fieldTable(setting.fields ?? ['label', 'count']);
  }
  if (format === 'compact') {
    const printer = (await import('./compact/layouts.ts')).groupsPrinter(setting);
    return { ...printer, end: () => printer.end(ending) };
  }
  if (format === 'jsonl') return jsonLinesPrinter({ fields });
  if (format !== 'json') return delimitedPrinter(setting, fields);
  const printer = jsonPrinter({ key: 'counts', fields, terminal });
  return { ...printer, end: () => printer.end(ending) };
}
