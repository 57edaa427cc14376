import { usageError } from '../../base/errors.ts';
import { conversationIdOf } from '../../model/links.ts';
import { APPS } from '../../model/people.ts';
import { allOf, isLeaf, type Leaf, partsOf, required, type Term } from '../../model/query/term.ts';
import type { SearchParameters } from '../../service/search.ts';

// The service can only AND its filters together. A query becomes one such search, or one for each side of an OR.

const MOST_BRANCHES = 8;
const FLAGS: Partial<Record<Leaf['kind'], keyof SearchParameters>> = {
  unread: 'isUnread',
  link: 'hasLink',
  mention: 'mentionsMe',
  attachment: 'hasAttachment',
};

export interface Branch {
  parameters: SearchParameters;
  times: Leaf[];
  /** What the service does not check, and is matched here. */
  rest: Term;
}

/** Adds a term to the parameters, as far as they can say it. True if nothing of it is left to check. */
function send(term: Term, parameters: SearchParameters): boolean {
  function setOnce(name: keyof SearchParameters, value: unknown): boolean {
    if (parameters[name] !== undefined) return false;
    Object.assign(parameters, { [name]: value });
    return true;
  }
  const choices = partsOf('or', term);
  const values = choices.filter(isLeaf).map(({ value }) => value);
  if (choices.every(({ kind }) => kind === 'space')) return setOnce('spaceDisplayNames', values);
  if (choices.every(({ kind }) => kind === 'type')) return setOnce('conversationTypes', values);
  if (!isLeaf(term)) return false;

  const { kind, value } = term;
  if (kind === 'word' || kind === 'phrase') {
    parameters.keywords = [...(parameters.keywords ?? []), ...(kind === 'word' ? [value] : value.split(/\s+/))];
    return kind === 'word';
  }
  if (kind === 'from') return value !== APPS && setOnce('sender', value);
  if (kind === 'with') return setOnce('conversationIncludesUser', value);
  if (kind === 'in') return setOnce('conversationId', conversationIdOf(value)) && value === conversationIdOf(value);
  const flag = FLAGS[kind];
  if (flag) parameters[flag] = true;
  // The service may ignore hasAttachment.
  return flag !== undefined && kind !== 'attachment';
}

function branchOf(terms: Term[]): Branch {
  const parameters: SearchParameters = {};
  const unsent: Term[] = [];
  for (const term of terms) {
    const isChecked = send(term, parameters);
    if (!isChecked) unsent.push(term);
  }
  const rest = allOf(unsent);
  return { parameters, rest, times: required(rest, 'after', 'before') };
}

function narrowsSearch(terms: Term[]): boolean {
  const { parameters, times } = branchOf(terms);
  return Object.keys(parameters).length + times.length > 0;
}

/** Lists of terms, of which a match meets all in one list. An OR that would make too many stays as it is. */
function expand(term: Term): Term[][] {
  let lists: Term[][] = [[]];
  for (const part of partsOf('and', term)) {
    const sides = part.kind === 'or' && !narrowsSearch([part]) ? part.terms.flatMap(expand) : [[part]];
    const isUseful = sides.every(narrowsSearch);
    if (isUseful && sides.length > MOST_BRANCHES) {
      throw usageError(
        `That OR would take ${sides.length} searches, and 8 is the most.`,
        'Use fewer, or search an export with --archive.',
      );
    }
    const chosen = isUseful && lists.length * sides.length <= MOST_BRANCHES ? sides : [[part]];
    lists = lists.flatMap((list) => chosen.map((side) => [...list, ...side]));
  }
  return lists;
}

export function branchesOf(term: Term): Branch[] {
  return expand(term).map(branchOf);
}
