import { safeLine } from '../../base/safe-text.ts';

/** What a piece of text means. Each format decides how that looks. */
export type Style =
  'strong' | 'emphasis' | 'struck' | 'code' | 'mention' | 'match' | 'faint' | 'person' | 'place' | 'good' | 'bad';

/** Its text is safe to print and has no line breaks. A message's text may have tabs. */
export interface Span {
  text: string;
  styles?: Style[];
  /** Where it leads, as it was written. It is not yet known to be safe to open. */
  address?: string;
  /** The address has to be readable even where it cannot be clicked, or where the text could disguise it. */
  showsAddress?: 'always' | 'unless-clickable';
}

/** A line before it is wrapped. `lead` and `indent` are the markers of its quotes and lists, such as `> - `. */
export interface Line {
  spans: Span[];
  lead?: string;
  indent?: string;
  /** It is in the paragraph of the line before, even if its lead is shorter. */
  goesOn?: boolean;
  /** The first `>` of its lead is ours, and was not typed. */
  isQuoted?: boolean;
  isCode?: boolean;
  /** On the first line of a code block. */
  language?: string;
}

export function span(text: string, ...styles: Style[]): Span {
  return { text: safeLine(text), styles };
}

export function line(...spans: Span[]): Line {
  return { spans };
}

/** Only addresses that are safe to open, in a form that is safe inside an escape sequence or a Markdown link. */
export function safeHref(address: string | undefined): string | undefined {
  if (!address || address.length > 2000 || !/^(https?:\/\/|mailto:)/i.test(address)) return undefined;
  return address.replace(/[^\x21-\x7e]+|[()<>\\|"`]/g, (found) =>
    Buffer.from(found).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}

/** A run of backticks, at least so long, that does not occur in the code. */
export function fenceFor(code: string, shortest: number): string {
  return '`'.repeat((code.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), shortest));
}
