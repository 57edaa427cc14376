// What Chat has been seen to do to a body on its way out: it escapes marks that mean nothing, and wraps long lines.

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
