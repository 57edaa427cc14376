import { foldAccents } from '../../base/text.ts';
import { conversationIdOf } from '../../model/links.ts';
import { EVERYONE, ME } from '../../model/people.ts';
import { conversationTest, type Facts, FLAG_TESTS, senderTest } from '../../model/query/match.ts';
import { needlesOf } from '../../model/query/needles.ts';
import { isLeaf, type Leaf, type Term } from '../../model/query/term.ts';
import type { User } from '../../model/records.ts';
import { gramsOf, isWord, piecesOf, TOKENS, tokensOfRun } from './pieces.ts';
import type { Vocabulary } from './vocabulary.ts';

/** A part of a word that is in more words than this is common, and reading messages in order finds it sooner. */
const MOST_CHOICES = 400;
/** A few tokens narrow a long text down well enough. */
const MOST_REQUIRED = 12;

/** An FTS5 query; true for every message, and false for none. */
export type Expression = string | boolean;

export interface Known {
  vocabulary(): Vocabulary;
  senders: Map<number, User>;
  /** The number of each conversation's file. */
  files: Map<string, number>;
}

function joined(operator: 'AND' | 'OR', expressions: Expression[]): Expression {
  const decisive = operator === 'OR';
  if (expressions.includes(decisive)) return decisive;
  const parts = [...new Set(expressions.filter((one) => typeof one === 'string'))];
  return parts.length > 1 ? `(${parts.join(` ${operator} `)})` : (parts[0] ?? !decisive);
}

const quoted = (token: string): string => `"${token}"`;
const allTokens = (tokens: string[]): Expression => joined('AND', tokens.slice(-MOST_REQUIRED).map(quoted));
const anyToken = (tokens: string[] | undefined): Expression =>
  !tokens || tokens.length > MOST_CHOICES || joined('OR', tokens.map(quoted));

function needleExpression(needle: string, known: Known): Expression {
  const names = [...known.senders.values()].map(({ userId = '', displayName, email }) => ({
    userId,
    name: foldAccents(displayName || email || ''),
  }));
  const pieces = piecesOf(needle).slice(0, MOST_REQUIRED);
  const each = pieces.map((piece, at) => {
    const named = names.flatMap(({ userId, name }) => (name.includes(piece) ? TOKENS.nameOf(userId) : []));
    if (!isWord(piece)) return joined('OR', [allTokens(tokensOfRun(piece)), anyToken(named)]);
    // Whatever stands beside a word in the query ends that word in the message too.
    const edges = { isStart: at > 0, isEnd: at < pieces.length - 1 };
    const words = known.vocabulary().holding(piece, edges, MOST_CHOICES);
    return joined('OR', [anyToken(words), piece.length >= 3 && allTokens(gramsOf(piece)), anyToken(named)]);
  });
  return joined('OR', [joined('AND', each), quoted(TOKENS.anyText)]);
}

function leafExpression(leaf: Leaf, isNegated: boolean, facts: Facts, known: Known): Expression {
  const { kind, value } = leaf;
  if (kind === 'from') {
    const isWanted = senderTest(leaf, facts);
    return anyToken(
      [...known.senders].flatMap(([id, user]) => (isWanted(user) === isNegated ? [] : TOKENS.sender(id))),
    );
  }
  if (kind === 'in' || kind === 'space' || kind === 'type') {
    const test = conversationTest(leaf, facts);
    const files = [...known.files].flatMap(([id, file]) => (test(id) === isNegated ? [] : TOKENS.file(file)));
    const isThread = kind === 'in' && !isNegated && value !== conversationIdOf(value);
    return isThread ? quoted(TOKENS.thread(value)) : files.length === known.files.size || anyToken(files);
  }
  // The index knows too little to rule a message out for having something.
  if (isNegated) return true;
  if (kind in FLAG_TESTS) return quoted(TOKENS.flag(kind));
  if (kind === 'mention') return anyToken([EVERYONE, ...(facts.aliasesOf?.(ME) ?? [])].map(TOKENS.mention));
  return joined(
    'AND',
    needlesOf(leaf).map((needle) => needleExpression(needle, known)),
  );
}

function sureLeafExpression(leaf: Leaf, isNegated: boolean, facts: Facts, known: Known): Expression {
  const { kind, value } = leaf;
  const isOfFiles = kind === 'space' || kind === 'type' || (kind === 'in' && value === conversationIdOf(value));
  if (kind === 'from' || isOfFiles || (kind in FLAG_TESTS && !isNegated)) {
    const expression = leafExpression(leaf, isNegated, facts, known);
    // `true` can also mean too many tokens to list. It means every message only if the negation matches none.
    return expression === true ? !leafExpression(leaf, !isNegated, facts, known) : expression;
  }
  if (isNegated || (kind !== 'word' && kind !== 'phrase')) return false;
  const each = needlesOf(leaf).map((needle) => {
    const isOneWord = isWord(needle) && piecesOf(needle)[0] === needle;
    const words = isOneWord && known.vocabulary().holding(needle, { isStart: false, isEnd: false }, MOST_CHOICES);
    const expression = words && anyToken(words);
    return typeof expression === 'string' && `(${expression} NOT ${quoted(TOKENS.unsure)})`;
  });
  return joined('AND', each);
}

function treeExpression(ofLeaf: typeof leafExpression): (term: Term, facts: Facts, known: Known) => Expression {
  return function walk(term: Term, facts: Facts, known: Known, isNegated = false): Expression {
    if (isLeaf(term)) return ofLeaf(term, isNegated, facts, known);
    if (term.kind === 'not') return walk(term.term, facts, known, !isNegated);
    const parts = term.terms.map((one) => walk(one, facts, known, isNegated));
    return joined((term.kind === 'or') === isNegated ? 'AND' : 'OR', parts);
  };
}

/** Holds for every message that matches the term, and for as few others as it can. */
export const expressionOf = treeExpression(leafExpression);

/** Holds only for messages that match the term, and for as many of them as it can. */
export const sureExpressionOf = treeExpression(sureLeafExpression);
