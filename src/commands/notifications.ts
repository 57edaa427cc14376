import { type Command, Option } from 'commander';
import { wordFor } from '../output/words.ts';
import { choiceOption } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { refuseStraySafetyFlags } from './shared/safety-flags.ts';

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
  const client = await run.openClient();
  const { data, whyIncomplete } = await client.notifications(where, {
    notificationSetting: flags.level && LEVELS[flags.level],
    muteSetting: flags.mute ? 'MUTED' : flags.unmute ? 'UNMUTED' : undefined,
    followState: flags.follow ? 'FOLLOWED' : flags.unfollow ? 'NOT_FOLLOWED' : undefined,
  });
  const lines = Object.entries(TITLES).flatMap(([field, title]) =>
    data[field] ? `${title}: ${wordFor(data[field]) || 'default'}` : [],
  );
  await run.output.result({ value: data, text: lines.join('\n') || 'The defaults apply.', whyIncomplete });
}

export function addNotifications(program: Command, run: Run): void {
  const ofConversations = ['level', 'mute', 'unmute'];
  const command = program
    .command('notifications')
    .summary('show or change notification settings')
    .description('Show your notification settings for a conversation or thread, or change them with the options below.')
    .argument('<where...>', 'the conversation or thread')
    .addOption(choiceOption('--level <level>', 'which messages notify you', Object.keys(LEVELS)))
    .addOption(new Option('--mute', 'mute the conversation').conflicts('unmute'))
    .option('--unmute', 'unmute the conversation')
    .addOption(new Option('--follow', 'follow the thread').conflicts([...ofConversations, 'unfollow']))
    .addOption(new Option('--unfollow', 'stop following the thread').conflicts(ofConversations))
    .action((words: string[], flags: Flags) => notifications(run, words.join(' '), flags));
  withExamples(
    refuseStraySafetyFlags(command),
    'chatmcp notifications Incidents',
    'chatmcp notifications "Release Train" --level for-you --unmute',
  );
}
