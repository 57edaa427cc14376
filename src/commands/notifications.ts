import { type Command, Option } from 'commander';
import { withoutEmpty } from '../base/json.ts';
import { usageProblem } from '../base/problem.ts';
import { resolvePlace } from '../chat/names/places.ts';
import { wordFor } from '../output/words.ts';
import { connect } from './shared/connect.ts';
import { choiceOption } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { showResult } from './shared/show.ts';
import { beforeWriting } from './shared/writes.ts';

const LEVELS = {
  all: 'ALL',
  main: 'MAIN_CONVERSATIONS',
  'main-conversations': 'MAIN_CONVERSATIONS',
  'for-you': 'FOR_YOU',
  off: 'OFF',
};
const TITLES = { notificationSetting: 'Notifications', muteSetting: 'Mute', followState: 'Thread' };

interface Flags {
  level?: keyof typeof LEVELS;
  mute?: boolean;
  unmute?: boolean;
  follow?: boolean;
  unfollow?: boolean;
}

async function notifications(run: Run, where: string, flags: Flags): Promise<void> {
  const changes = withoutEmpty({
    notificationSetting: flags.level && LEVELS[flags.level],
    muteSetting: flags.mute ? 'MUTED' : flags.unmute && 'UNMUTED',
    followState: flags.follow ? 'FOLLOWED' : flags.unfollow && 'NOT_FOLLOWED',
  });
  const isUpdate = Object.keys(changes).length > 0;
  const chat = await connect(run);
  const { conversationId, threadId } = await resolvePlace(chat, where, isUpdate ? 'write' : 'read');
  if (isUpdate && Boolean(threadId) !== Boolean(changes.followState)) {
    throw threadId
      ? usageProblem(
          'A thread has no level and cannot be muted.',
          'Use --follow or --unfollow, or give its conversation.',
        )
      : usageProblem('Only a thread can be followed.', "Give a thread's link, or use --level, --mute or --unmute.");
  }

  const name = isUpdate ? 'update_notification_settings' : 'get_notification_settings';
  const call = { name, arguments: { ...(threadId ? { threadId } : { conversationId }), ...changes } };
  if (isUpdate) beforeWriting(run, [call]);
  const { data, shortfall } = await chat.tools.call(call);
  const lines = Object.entries(TITLES).flatMap(([field, title]) =>
    data[field] ? `${title}: ${wordFor(data[field]) || 'default'}` : [],
  );
  await showResult(run, { value: data, text: lines.join('\n') || 'The defaults apply.' });
  if (shortfall) throw shortfall;
}

export function addNotifications(program: Command, run: Run): void {
  const ofConversations = ['level', 'mute', 'unmute'];
  const command = program
    .command('notifications')
    .description('show or set how a conversation or thread notifies you')
    .argument('<where...>', 'a name, e-mail address, ID or link')
    .addOption(choiceOption('--level <level>', 'which messages notify you', Object.keys(LEVELS)))
    .addOption(new Option('--mute', 'mute the conversation').conflicts('unmute'))
    .option('--unmute', 'unmute it')
    .addOption(new Option('--follow', 'follow the thread').conflicts([...ofConversations, 'unfollow']))
    .addOption(new Option('--unfollow', 'stop following it').conflicts(ofConversations))
    .action((words: string[], flags: Flags) => notifications(run, words.join(' '), flags));
  withExamples(
    command,
    'chatmcp notifications Incidents',
    'chatmcp notifications "Release Train" --level for-you --unmute',
  );
}
