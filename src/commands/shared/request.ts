import type { Command } from 'commander';
import { fromMs, type Instant, type Range } from '../../base/time.ts';
import type { Client } from '../../chat/client.ts';
import { USUAL_PERIOD_MS } from '../../chat/recent/recent.ts';
import { placeId } from '../../model/links.ts';
import { allOf, isLeaf, narrowed, partsOf, required, type Term, without } from '../../model/query/term.ts';
import { placeName } from '../../model/records.ts';
import { parseRange, parseTime } from '../../model/time-input.ts';
import type { Request } from '../../output/printer.ts';
import type { ListFlags } from './flags.ts';
import { HTML_SUBJECTS } from './html.ts';
import { filtersOf, type SearchFlags } from './search-flags.ts';

type Flags = SearchFlags & ListFlags & { unanswered?: boolean; cursorFile?: string };

/** A handle or a part of a name would mean nothing to a later reader, so a place is given by its name and ID. */
async function describePlace(client: Client, where: string): Promise<Request['places'][number]> {
  const place = await client.place(where);
  const name = placeName(place.conversationId, client.labels);
  return { name: place.threadId ? `a thread of ${name}` : name, id: placeId(place) };
}

/** The places of a part that is nothing but one place, or a choice of them. */
function wheresOf(part: Term): string[] | undefined {
  const choices = partsOf('or', part);
  const places = choices.filter(isLeaf).filter(({ kind }) => kind === 'in');
  return places.length === choices.length ? places.map(({ value }) => value) : undefined;
}

function usualStart(name: string, { cursorFile }: Flags, nowMs: number): Instant | undefined {
  if (name === 'waiting') return fromMs(nowMs - USUAL_PERIOD_MS);
  return name === 'watch' && !cursorFile ? fromMs(nowMs) : undefined;
}

async function periodOf(name: string, flags: Flags, term: Term, nowMs: number): Promise<Range> {
  // For the inbox, --since says only how far back to look beyond search.
  if (name === 'inbox') return {};
  const range = await parseRange(flags, nowMs);
  const times = required(term, 'after', 'before');
  const resolved = times.map(async (time) => ({ ...time, at: await parseTime(time.value, 'since', nowMs) }));
  const { since = usualStart(name, flags, nowMs), until } = narrowed(range, await Promise.all(resolved));
  return { since, until };
}

/** What a command line asks for. Its list must have begun to arrive, so that its names and times are known to be good. */
export async function requestOf(command: Command, client: Client, nowMs: number): Promise<Request> {
  const name = command.name();
  const flags = command.opts<Flags>();
  const words: string[] = command.processedArgs[0] ?? [];
  const filters =
    name === 'read' ? filtersOf([], { ...flags, conversation: [words.join(' ')] }) : filtersOf(words, flags);
  const term = client.termOf(filters);
  const placePart = partsOf('and', term).find(wheresOf) ?? allOf([]);
  return {
    subject: flags.unanswered ? 'Unanswered threads' : (HTML_SUBJECTS[name] as string),
    account: await client.account(),
    places: await Promise.all((wheresOf(placePart) ?? []).map((where) => describePlace(client, where))),
    period: await periodOf(name, flags, term, nowMs),
    query: without(term, [placePart, ...required(term, 'after', 'before')]),
    isContinued: Boolean(flags.pageToken || flags.cursorFile),
  };
}
