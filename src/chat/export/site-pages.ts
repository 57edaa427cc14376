import { hash } from 'node:crypto';
import { type SiteFile, searchFileName } from '../../archive/site/files.ts';
import type { LineTable } from '../../archive/site/lines.ts';
import type { Plan, PlannedPage } from '../../archive/site/plan.ts';
import { chatUrl } from '../../model/links.ts';
import type { ShownMessage, User } from '../../model/records.ts';
import {
  FRONT_PAGE,
  type Located,
  type MonthPage,
  type PageName,
  type SearchFile,
  type SitePlace,
  type SiteWriter,
} from '../../model/site.ts';

export const basisOf = (...parts: unknown[]): string => hash('sha1', JSON.stringify(parts), 'base64url');

const nameOf = (page: PageName | undefined): PageName | undefined =>
  page && { file: page.file, month: page.month, part: page.part };

/** Everyone who wrote, in the order in which they first did, as their latest message names them. */
export function writersOf(table: LineTable, { inOrder }: Plan): User[] {
  const latest = new Map<number, number>();
  for (const row of inOrder) latest.set(table.sender(row), row);
  return [...latest.values()].flatMap((row) => table.load(row).sender ?? []);
}

export function searchFilesOf(table: LineTable, { searchFiles }: Plan): SearchFile[] {
  return searchFiles.map((pages, index) => ({
    file: searchFileName(index),
    newestMs: Math.max(...pages.flatMap(({ rows }) => rows.map(table.ms))),
  }));
}

/** The files of one conversation. No message is read until the text of a file that shows it is asked for. */
export function filesOf(site: SiteWriter, place: SitePlace, table: LineTable, plan: Plan, people: User[]): SiteFile[] {
  const { conversationId, conversationType } = place;
  const sums = new Map(plan.pages.map((page) => [page, hash('sha1', Uint32Array.from(page.rows, table.checksum))]));

  function shown(row: number): ShownMessage {
    const message = table.load(row);
    return Object.assign(message, { conversationId, url: chatUrl(message.messageId, conversationType) });
  }
  const located = (row: number): Located => ({ message: shown(row), file: plan.fileOf(row) });
  const sumAndFile = (row: number): unknown => [table.checksum(row), plan.fileOf(row)];

  function monthFile(page: PlannedPage, index: number): SiteFile {
    const { rows, continued, lateReplies } = page;
    const names = { earlier: nameOf(plan.pages[index - 1]), later: nameOf(plan.pages[index + 1]) };
    const pointers = lateReplies.map(({ start, first, count }) => [table.checksum(start), sumAndFile(first), count]);
    const whole = (): MonthPage => ({
      ...(nameOf(page) as PageName),
      ...names,
      messages: rows.map(shown),
      continued: continued === undefined ? undefined : located(continued),
      lateReplies: lateReplies.map(({ start, first, count }) => ({
        start: shown(start),
        first: located(first),
        count,
      })),
    });
    return {
      name: page.file,
      basis: basisOf(
        site.edition,
        place,
        names,
        sums.get(page),
        continued !== undefined && sumAndFile(continued),
        pointers,
      ),
      text: () => site.month(place, whole()),
    };
  }

  function searchFile(pages: PlannedPage[], index: number): SiteFile {
    const held = pages.map((page) => [page.file, sums.get(page)]);
    return {
      name: searchFileName(index),
      basis: basisOf(site.edition, held),
      text: () => site.search(pages.flatMap(({ rows }) => rows.map(located))),
    };
  }

  const contents = plan.pages.map((page) => ({ ...(nameOf(page) as PageName), count: page.rows.length }));
  return [
    ...plan.pages.map(monthFile),
    ...plan.searchFiles.map(searchFile),
    {
      name: FRONT_PAGE,
      basis: basisOf(site.edition, place, contents, people),
      text: () => site.contents(place, contents, people),
    },
  ];
}
