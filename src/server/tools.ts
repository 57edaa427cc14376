import * as z from 'zod';
import type { Client, ShowOptions } from '../chat/client.ts';
import type { Filters } from '../model/query/filters.ts';
import { DEFAULT_LIMIT, type Pages } from '../model/tools.ts';
import { LEAST_MAX_CHARS, type View } from '../output/printer.ts';
import { seeMore } from '../output/words.ts';

/** A list, and how it is to be shown. */
export interface ListAnswer {
  view: Pick<View, 'key' | 'transcript' | 'full' | 'query' | 'seeMore' | 'inbox' | 'maxChars'>;
  pages: Pages<object>;
}

export interface Tool<Input = unknown> {
  description: string;
  input: z.ZodType<Input>;
  writes?: boolean;
  call(client: Client, input: Input): ListAnswer | Promise<ListAnswer>;
}

const tool = <Input>(definition: Tool<Input>): Tool => definition;

const text = z.string().trim().min(1);
const flag = z.boolean().optional();
const where = text.describe("A space's name, a person's name or address, a message's %handle, or a Chat link");
const PERIOD = {
  since: text.describe('Such as 2h, 7d, today, monday or 2026-03-01').optional(),
  until: text.optional(),
};
const LIST = {
  limit: z.int().min(1).optional(),
  all: flag,
  pageToken: text.optional(),
  maxChars: z
    .int()
    .refine((value) => value === 0 || value >= LEAST_MAX_CHARS, `Give ${LEAST_MAX_CHARS} or more, or 0 for no limit`)
    .optional(),
};
const query = z
  .string()
  .describe('Words, "a phrase", OR, NOT, from:PERSON, in:WHERE, has:link|attachment, is:unread|mention|dm');
const FILTERS = {
  in: where.optional(),
  ...PERIOD,
  thorough: flag.describe('Also find apps and muted spaces; needs since or in'),
};
const CATCHING_UP = { in: where.optional(), since: PERIOD.since, ...LIST };

function listOptions({ limit, all, pageToken }: z.infer<z.ZodObject<typeof LIST>>): ShowOptions {
  return { limit: limit ?? (all ? Number.POSITIVE_INFINITY : DEFAULT_LIMIT), pageToken, labels: true };
}

function filtersOf(input: { query?: string } & z.infer<z.ZodObject<typeof FILTERS>>): Filters {
  return { query: [input.query ?? ''], conversation: input.in, since: input.since, until: input.until };
}

export const TOOLS: Record<string, Tool> = {
  search: tool({
    description: 'Find single Google Chat messages. To learn what was discussed or decided, use threads.',
    input: z.strictObject({
      query,
      ...FILTERS,
      context: z.int().min(0).max(100).describe('Messages to show on either side of a match').optional(),
      ...LIST,
    }),
    call(client, input) {
      const { context, thorough, since, maxChars } = input;
      const filters = filtersOf(input);
      const term = client.termOf(filters);
      const transcript = context === undefined ? undefined : 'context';
      return {
        view: { key: 'messages', transcript, query: term, seeMore: seeMore(term, since), maxChars },
        pages: client.search(filters, { ...listOptions(input), context, thorough }),
      };
    },
  }),
  read: tool({
    description: "Read a whole Google Chat thread, from a link or %handle, or a conversation's latest messages.",
    input: z.strictObject({ where, ...PERIOD, unread: flag, ...LIST }),
    call(client, input) {
      const { since, until, unread, limit, all, maxChars } = input;
      const options = { since, until, unread, byThread: true, wholeThread: limit === undefined && !all };
      return {
        view: { key: 'messages', transcript: 'history', maxChars },
        pages: client.read(input.where, { ...listOptions(input), ...options }),
      };
    },
  }),
  threads: tool({
    description:
      'List the Google Chat discussions in which a message matches, the latest first. With since and no query, a digest of everything.',
    input: z.strictObject({
      query: query.optional(),
      ...FILTERS,
      full: flag.describe('Every message, and not only the first, the first answer and the last'),
      unanswered: flag.describe('Only those that no other person has answered'),
      ...LIST,
    }),
    call(client, input) {
      const { full, unanswered, thorough, since, maxChars } = input;
      const filters = filtersOf(input);
      const term = client.termOf(filters);
      return {
        view: { key: 'threads', full, query: term, seeMore: seeMore(term, since), maxChars },
        pages: client.threads(filters, { ...listOptions(input), full, unanswered, thorough }),
      };
    },
  }),
  inbox: tool({
    description: "The user's unread Google Chat messages, mentions first. Marks nothing read.",
    input: z.strictObject(CATCHING_UP),
    async call(client, input) {
      const wheres = input.in ? [input.in] : [];
      const { summary, pages } = await client.inbox({ ...listOptions(input), wheres, types: [], since: input.since });
      return { view: { key: 'messages', transcript: 'inbox', inbox: summary, maxChars: input.maxChars }, pages };
    },
  }),
  waiting: tool({
    description: 'The Google Chat mentions, direct messages and replies that the user has not answered, read or not.',
    input: z.strictObject(CATCHING_UP),
    call: (client, input) => ({
      view: {
        key: 'messages',
        transcript: 'waiting',
        maxChars: input.maxChars,
      },
      pages: client.waiting({ ...listOptions(input), since: input.since, wheres: input.in ? [input.in] : [] }),
    }),
  }),
  send: tool({
    description:
      'Post a Google Chat message as the user, only if they asked for it. A %handle or link answers in that thread.',
    input: z.strictObject({
      where,
      text: z.string().describe('Markdown'),
      mention: z.array(text).describe('People to notify, by address').optional(),
    }),
    writes: true,
    async call(client, input) {
      const records = await client.send({ where: input.where, text: input.text, mentions: input.mention ?? [] });
      return { view: { key: 'messages' }, pages: [{ records }] };
    },
  }),
};
