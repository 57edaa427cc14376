// Made-up text of the kinds that engineers paste. None of it is meant as Markdown.
import fc from 'fast-check';

const oneOf = (list) => fc.constantFrom(...list.trim().split(/\s+/));
const name = oneOf('a b out lib user_id x1 tmp Größe');

/** Each `N` in a form becomes a name. */
const filled = (forms) =>
  fc.tuple(forms, fc.array(name, { minLength: 4, maxLength: 4 })).map(([form, names]) => {
    let used = 0;
    return form.replace(/(?<![A-Z])N(?![A-Z])/g, () => names[used++ % 4]);
  });
const several = (part, separator, maxLength) =>
  fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(separator));
const joined = (...parts) => fc.tuple(...parts).map((list) => list.join(' '));

const glob = filled(
  oneOf(`* *.N N/*.N N* N/* **/*.N N/**/N N/** **/N/** *.N.* *_N.go '*N*' "*.N" *N*.N N_*_N ~/.N ~/N N~ *.{N,N}
    [N]*.N N?* *N.N* *N_N* .* *.* _N/*.N N/_N_/N __N__/`),
);
const word = filled(
  oneOf(`-rf --N=N $N $* \${N[*]} $(N) 2>&1 > >> < <<N | && & ; ! # #123 https://example.com/__N__/*?N=*&amp;N ---
    C:\\N\\N <N> <N@example.com> &amp; &lt;N&gt; + - 1) 2. ~ N=\`N\``),
);
const backslashed = filled(
  oneOf('\\* N\\.N \\; C:\\N\\*.N \\\\N\\N \\d+\\.\\d* \\[N\\] \\_N\\_ \\\\ N\\ \\$N \\`N\\`'),
);
const shell = (more) =>
  joined(oneOf('rm ls cp find grep # $ + ./run'), several(fc.oneof(glob, word, ...more), ' ', 12));

const field = oneOf('* * * */5 0 1-5 1,15');
const cron = joined(field, field, field, field, field, filled(oneOf('/usr/bin/N ~/N_N.sh N>/dev/null')));

const identifier = filled(
  oneOf(`__init__ __N__ __N__.py _N N_N _N_N_ N.__N__() self._N N[0](N) N[N](N,N) f(*N,**N) **kwargs *N++ (N*)N
    List<N> Map<N,N> <std::N> N->N ~N() N::N __N !N[1](2) /*N*/ [N]: N**)`),
);
const operand = filled(oneOf('2 3 N N (N+N) N[1] N(N) 1.5 -1'));
const sum = fc
  .tuple(
    operand,
    fc.array(fc.tuple(fc.constantFrom('*', '*', '**', ' * ', ' ** ', '+', ' - ', '/', ' *= '), operand), {
      minLength: 1,
      maxLength: 5,
    }),
  )
  .map((parts) => parts.flat(2).join(''));
const sql = joined(
  fc.constant('SELECT'),
  several(filled(oneOf('* N.* count(*) max(*) N*N N_N sum(N*2) _N')), ', ', 4),
  filled(
    fc.constantFrom(
      'FROM N;',
      "FROM N WHERE N LIKE '_N_' -- N",
      'FROM N /* N */ WHERE N <> N',
      "FROM N WHERE N ~~ 'N%'",
    ),
  ),
);
const code = fc.oneof(sum, sql, several(identifier, ' ', 3));
const diff = fc
  .tuple(
    fc.constantFrom([], ['--- a/N', '+++ b/N', '@@ -1,3 +1,3 @@']),
    fc.array(fc.tuple(fc.constantFrom('-', '- ', '-   ', ' ', '  ', '+', '+ ', '+\t'), sum), { maxLength: 3 }),
    sum,
  )
  .map(([head, lines, added]) => [...head, ...lines.map((parts) => parts.join('')), `+ ${added}`].join('\n'));
const lines = several(
  fc.oneof(
    cron,
    sum,
    fc.constantFrom('---', '===', '# note', '3. a', '7. b', '1) c', '>>> 1', '~~~~', '***', '[a]: b'),
  ),
  '\n',
  4,
).map((text) => `see:\n${text}`);

/** Two stars that stand around whole words cannot be told from emphasis, and two rows of tildes are a fence. */
const couldBeMeant = (text) =>
  /(^|[\s,])\*\*?\w.*[\w)]\*\*?\)?(\s|$)|(^|\s)_+\w.* .*\w_+(\s|$)|~~~~[\s\S]*~~~~/.test(text);

export function pastedText({ withBackslashes }) {
  const kinds = [
    shell(withBackslashes ? [backslashed] : []),
    joined(glob, glob).filter((text) => !text.startsWith('* ')),
    cron,
    code,
    diff,
    lines,
  ];
  return fc.oneof(...kinds).filter((text) => !couldBeMeant(text));
}
