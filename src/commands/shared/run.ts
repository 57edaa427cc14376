import type { Command } from 'commander';
import type { AuthContext } from '../../auth/account.ts';
import { usageError } from '../../base/errors.ts';
import { listOf } from '../../base/json.ts';
import { Network } from '../../base/network.ts';
import { childOf, DONE, type System } from '../../base/system.ts';
import { count } from '../../base/text.ts';
import { SECOND_MS } from '../../base/time.ts';
import { Client } from '../../chat/client.ts';
import { type Config, loadConfig, NO_CONFIG } from '../../chat/config/config.ts';
import type { ClientEvents, ClientSettings } from '../../chat/settings.ts';
import { Diagnostics } from '../../output/diagnostics.ts';
import { describeTerminal } from '../../output/terminal.ts';
import type { GlobalFlags } from './flags.ts';
import { Output } from './output.ts';

/** Shorter waits are not reported. */
const NOTICEABLE_WAIT_MS = 3 * SECOND_MS;

/** The command's first word, and whether its flags have it fetch without a limit on the results. */
function describeCommand(command: Command): Pick<ClientSettings, 'command' | 'isBulk'> {
  const name = (command.parent?.parent ? command.parent : command).name();
  const { all, thorough, count, countBy } = command.opts();
  // `mark read --all` says what to mark, and fetches little.
  const isBulk = ['export', 'threads'].includes(name) || (name !== 'mark' && (all || thorough || count || countBy));
  return isBulk ? { command: name, isBulk: true } : { command: name };
}

/** One run of the program. It opens nothing until a command asks, so help works whatever state the machine is in. */
export class Run {
  readonly system: System;
  /** Fills in as the command line is parsed. */
  readonly flags: GlobalFlags = { color: true };
  readonly diagnostics: Diagnostics;
  readonly output: Output;
  isParsed = false;
  config: Config = NO_CONFIG;
  readonly #stop: AbortController;
  #command: Pick<ClientSettings, 'command' | 'isBulk'> = {};
  #client: Client | undefined;
  #network: Network | undefined;
  #messagesFetched = 0;
  #quietUntilMs = 0;

  constructor(system: System) {
    this.system = system;
    this.diagnostics = new Diagnostics(system);
    this.output = new Output(system, this.flags, this.diagnostics);
    this.#stop = childOf(system.interrupt);
  }

  /** Aborts on Ctrl-C, and when the run is over. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get authContext(): AuthContext {
    const { env, clock } = this.system;
    this.#network ??= new Network(env, this.flags.timeout);
    return { env, clock, network: this.#network, signal: this.signal, notify: (text) => this.diagnostics.say(text) };
  }

  get clientSettings(): ClientSettings {
    const { flags, system, diagnostics } = this;
    return {
      ...flags,
      ...this.#command,
      config: this.config,
      timeoutMs: flags.timeout,
      env: system.env,
      clock: system.clock,
      signal: this.signal,
      notify: (text) => diagnostics.say(text),
      trace: (line) => flags.verbose && diagnostics.say(line),
      onWait: (reason, ms) => this.#sayWaiting(reason, ms),
      onRequest: (result) =>
        diagnostics.during(result).then(
          ({ data }) => {
            this.#messagesFetched += listOf(data.messages).length;
          },
          () => {},
        ),
      onWork: (work, describe) => diagnostics.describing(work, describe),
      async approver(question, signal) {
        const { askOnTerminal } = await import('../../output/prompt.ts');
        const terminal = describeTerminal(system.stderr, system.env, flags.color);
        return askOnTerminal(question, terminal, signal).finally(diagnostics.hold());
      },
    };
  }

  /** What has to be right before any command starts. */
  async prepare(command: Command): Promise<void> {
    this.#command = describeCommand(command);
    this.isParsed = true;
    this.config = await loadConfig(this.system.env, this.flags.readOnly);
    await this.output.prepare(command);
  }

  /** `defaults` apply where no flag says otherwise. `events` go to the caller, and not to stderr. */
  async openClient(defaults: Partial<ClientSettings> = {}, events: Partial<ClientEvents> = {}): Promise<Client> {
    // Rejects a bad format now, and not after a message has been sent.
    this.output.format();
    const client = await Client.open({ ...defaults, ...this.clientSettings, ...events });
    this.#client = client;
    const startMs = this.system.clock.now();
    this.output.describeRequest = async (command) => (await import('./request.ts')).requestOf(command, client, startMs);
    if (this.flags.demo) this.diagnostics.say('Demo: this is made-up sample data.');
    this.diagnostics.describeWork = () =>
      this.#messagesFetched > 0
        ? `${count(this.#messagesFetched, 'message')}, ${count(client.requestsMade, 'request')}`
        : 'Waiting for Google Chat';
    return client;
  }

  /** For commands that act only on the real accounts or service. */
  refuseOfflineFlags(reason: string): void {
    const { demo, archive, dryRun } = this.flags;
    if (demo || archive || dryRun) {
      throw usageError(`${reason}, so it cannot be used with --demo, --archive or --dry-run.`, 'Leave the flag out.');
    }
  }

  /** `lastLine` ends stderr, after whatever closing has to say. */
  async close(lastLine?: string): Promise<void> {
    await this.#client?.close();
    this.#stop.abort(DONE);
    await this.#network?.close();
    if (lastLine) this.diagnostics.say(lastLine);
    await this.diagnostics.close();
  }

  #sayWaiting(reason: string, ms: number): void {
    const nowMs = this.system.clock.now();
    // Parallel requests wait together, so one line covers them all.
    if (!this.flags.verbose && (ms < NOTICEABLE_WAIT_MS || nowMs < this.#quietUntilMs)) return;
    this.#quietUntilMs = nowMs + ms;
    this.diagnostics.say(`${reason} Waiting ${Math.ceil(ms / SECOND_MS)} s.`);
  }
}
