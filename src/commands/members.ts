import type { Command } from 'commander';
import type { JsonObject } from '../base/json.ts';
import { memberOf } from '../base/records.ts';
import type { Page } from '../base/tools.ts';
import { memberListing } from '../chat/members.ts';
import { resolvePlace } from '../chat/names/places.ts';
import { paginate } from '../chat/paging/paginate.ts';
import { connect } from './shared/connect.ts';
import { addListFlags, type ListFlags, listOptions } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { showList } from './shared/show.ts';

async function members(run: Run, where: string, flags: ListFlags): Promise<void> {
  const chat = await connect(run);
  const { conversationId } = await resolvePlace(chat, where, 'read');

  async function* noted(): AsyncGenerator<Page<JsonObject>> {
    for await (const page of paginate(chat, memberListing(chat, conversationId), listOptions(flags))) {
      for (const membership of page.records) chat.directory.book.notePerson(memberOf(membership), conversationId);
      yield page;
    }
  }
  await showList(run, chat, { key: 'memberships' }, noted(), flags);
}

export function addMembers(program: Command, run: Run): void {
  const command = program
    .command('members')
    .description('list who is in a conversation')
    .argument('<where...>', 'a name, e-mail address, ID or link')
    .action((words: string[], flags: ListFlags) => members(run, words.join(' '), flags));
  withExamples(
    addListFlags(command),
    'chatmcp members "Release Train"',
    'chatmcp members incidents --all --format csv',
  );
}
