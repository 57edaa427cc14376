import { formatBound, type Range } from '../../base/time.ts';
import { isLeaf, type Leaf, partsOf, type Term } from '../../model/query/term.ts';
import type { Coverage } from '../../model/tools.ts';
import type { Request, View } from '../printer.ts';
import { wordFor } from '../words.ts';
import { accountFact, factList, LEFT_OUT, leftOutFact, pageStart, timeElement, zoneName } from './document.ts';
import { type Content, type Html, html, isolated, joined } from './markup.ts';

// The head of a list: what was asked for, in words for a reader who has never seen chatmcp.

const EARLIER_PARTS = 'The part of the list that was given before this one.';
const OTHER_REPLIES = "Each thread's replies, but for its first answer and its last message.";

const LEAF_WORDS: Record<Leaf['kind'], string> = {
  word: '“$”',
  phrase: '“$”',
  regex: 'the pattern “$”',
  file: 'with a file named “$”',
  from: 'sent by $',
  in: 'in $',
  with: 'in a chat with $',
  space: 'in a space named “$”',
  type: 'in a $',
  after: 'from $ on',
  before: 'before $',
  link: 'with a link',
  attachment: 'with an attachment',
  reply: 'a reply',
  removed: 'removed',
  edited: 'edited',
  unread: 'unread',
  mention: 'mentioning this account',
};

function termHtml(term: Term, isInner = false): Content {
  if (isLeaf(term)) {
    const parts = LEAF_WORDS[term.kind].split('$');
    return [
      parts[0],
      parts.length > 1 && [isolated(term.kind === 'type' ? wordFor(term.value) : term.value), parts[1]],
    ];
  }
  if (term.kind === 'not') return ['NOT ', termHtml(term.term, true)];
  const parts = term.terms.map((one) => termHtml(one, true));
  const whole = joined(parts, ` ${term.kind.toUpperCase()} `);
  return isInner ? ['(', whole, ')'] : whole;
}

function periodHtml({ since, until }: Range): Content {
  const [from, to] = [since, until].map(formatBound).map((time) => time && timeElement(time));
  if (from && to) return ['From ', from, ' to just before ', to];
  if (from) return ['From ', from, ' on'];
  return to ? ['Before ', to] : 'Any time';
}

function placesHtml(places: Request['places']): Content {
  if (places.length === 0) return 'Any conversation';
  const each = places.map(({ name, id }) => html`${isolated(name)} <span class="faint">${id}</span>`);
  return joined(each, html`<br>`);
}

export function headOf({ request, nowMs, isFromExport, key, full }: View, { omits = [], asOf }: Coverage): Html {
  const { subject, account, places, period, query, isContinued } = request as Request;
  const names = places.map(({ name }) => name).join(', ');
  const title = names ? `${subject} in ${names}` : subject;
  const facts = factList([
    accountFact(account),
    ['Made', timeElement(nowMs)],
    ['Source', isFromExport ? ['A backup of Google Chat', asOf && [', as of ', timeElement(asOf)]] : 'Google Chat'],
    ['Place', placesHtml(places)],
    ['Period', periodHtml(period)],
    ['Query', partsOf('and', query).length > 0 ? termHtml(query) : 'None'],
    ['Time zone', zoneName()],
    leftOutFact([
      ...omits.map((omission) => LEFT_OUT[omission]),
      isContinued && EARLIER_PARTS,
      key === 'threads' && !full && OTHER_REPLIES,
    ]),
  ]);
  return html`${pageStart(title)}<body class="list">
<header><h1>${subject}${names && [' in ', isolated(names)]}</h1>\n${facts}</header>\n`;
}
