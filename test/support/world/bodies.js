// What Chat has been seen to do to a body on its way out: it escapes marks that mean nothing, and wraps long lines.
import MarkdownIt from 'markdown-it';

const WIDTH = 80;
/** Code, tags, links, addresses, escapes and emphasis around words stay as they are. */
const MARKUP = /(`[^`]*`|<[^<>]*>|\[[^\]]*\]\([^)]*\)|https?:\/\/\S+|\\.|(?<!\S)(?:\*\*?|__?|~~)\w[^*_~]*[*_~]+(?!\w))/;

function escaped(line) {
  const [, marker, text] = /^(\s*(?:\* )?)(.*)$/s.exec(line);
  const parts = text.split(MARKUP).map((part, index) => (index % 2 ? part : part.replace(/[*_~[\]]/g, '\\$&')));
  return marker + parts.join('');
}

function wrapped(line) {
  const lines = [''];
  for (const word of line.match(/\s*(?:<[^<>]*>|`[^`]*`|\S)+|\s+$/g) ?? []) {
    if (lines.at(-1) && word.trim() && lines.at(-1).length + word.length > WIDTH) lines.push(word.trimStart());
    else lines[lines.length - 1] += word;
  }
  return lines.join('\n');
}

export function formatted(body) {
  let isCode = false;
  const lines = body.split('\n').map((line) => {
    const isFence = line.startsWith('```');
    if (isFence) isCode = !isCode;
    return isFence || isCode ? line : wrapped(escaped(line));
  });
  return lines.join('\n');
}

const standard = new MarkdownIt({ html: true }).disable('table');

/**
 * What a person sees in Chat of this Markdown, if Chat follows the standard. Emphasis leaves no trace and HTML is
 * dropped. A list shows a dash or its own count, and a quote a `>`.
 */
export function displayed(markdown) {
  const lines = [];
  const counts = [];
  let lead = '';
  const textOf = ({ type, content, children }) => {
    if (children) return children.map(textOf).join('');
    return { softbreak: ' ', hardbreak: '\n', html_inline: '' }[type] ?? content;
  };
  for (const token of standard.parse(markdown, {})) {
    const { type, map } = token;
    if (/list_open/.test(type)) counts.push(type === 'ordered_list_open' ? 1 : undefined);
    if (/list_close/.test(type)) counts.pop();
    if (type === 'list_item_open') lead += counts.at(-1) ? `${counts[counts.length - 1]++}. ` : '- ';
    if (type === 'blockquote_open') lead += '> ';
    if (!['inline', 'fence', 'code_block'].includes(type)) continue;
    if (lines.length > 0 && !markdown.split('\n')[map[0] - 1].trim()) lines.push('');
    lines.push(lead + textOf(token).replace(/\n$/, ''));
    lead = '';
  }
  return lines.join('\n');
}

/** Ways in which a server might hand out text that a person typed, if it holds no formatting. */
export const WRITERS = {
  unescaped: (text) => text,
  /** Every ASCII mark, with a backslash for each line break. */
  thorough: (text) => text.replace(/[!-/:-@[-`{-~]/g, '\\$&').replace(/(?<=.)\n(?=.)/g, '\\\n'),
  /** Only where standard Markdown may need it, and wrapped. */
  sparing: (text) =>
    text
      .replace(/\\(?![a-z\d])|[*`~[<]|(?<![a-z\d])_|_(?![a-z\d])/gim, '\\$&')
      .replace(/(?<=.)\n(?=.)/g, '\\\n')
      .replace(/^.{1,80}\\?$|^(.+)$/gm, (line, long) => (long ? wrapped(long) : line))
      .replace(/^( *)([-+#>])/gm, '$1\\$2')
      .replace(/^( *\d+)([.)])/gm, '$1\\$2'),
};
