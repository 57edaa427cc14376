import type { AuthContext } from '../../auth/account.ts';
import { chooseEndpoint } from '../../base/address.ts';
import { Network } from '../../base/network.ts';
import { usageProblem } from '../../base/problem.ts';
import { childOf, DONE, type System } from '../../base/system.ts';
import { SECOND_MS } from '../../base/time.ts';
import { Diagnostics } from '../../output/diagnostics.ts';
import { FORMATS, type Format } from '../../output/printer.ts';
import { type Sink, streamSink } from '../../output/sink.ts';
import { describeTerminal, type Terminal } from '../../output/terminal.ts';
import type { GlobalFlags } from './flags.ts';

const DEFAULT_TIMEOUT_MS = 30 * SECOND_MS;

/** One run of the program. It opens nothing until a command asks, so help works whatever state the machine is in. */
export class Run {
  readonly system: System;
  readonly flags: GlobalFlags;
  readonly diagnostics: Diagnostics;
  readonly stdout: Sink;
  readonly #stop: AbortController;
  readonly #cleanups: (() => Promise<void>)[] = [];
  #network: Network | undefined;

  /** `flags` fills in as the command line is parsed. */
  constructor(system: System, flags: GlobalFlags) {
    this.system = system;
    this.flags = flags;
    this.diagnostics = new Diagnostics(system);
    this.#stop = childOf(system.interrupt);
    const sink = streamSink(system.stdout);
    this.stdout = {
      ...sink,
      write: (text) => {
        if (text) this.diagnostics.clearStatus();
        return sink.write(text);
      },
    };
  }

  /** Aborts on Ctrl-C, and when the run is over. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get terminal(): Terminal {
    return describeTerminal(this.system.stdout, this.system.env, this.flags.color);
  }

  get endpoint(): URL {
    return chooseEndpoint(this.flags.endpoint, this.system.env);
  }

  get authContext(): AuthContext {
    const { env, clock } = this.system;
    this.#network ??= new Network(env, this.flags.timeout ?? DEFAULT_TIMEOUT_MS);
    return { env, clock, network: this.#network, signal: this.signal, notify: (text) => this.diagnostics.say(text) };
  }

  format(inPipe: Format = 'json'): Format {
    const { format, json } = this.flags;
    if (json && format && format !== 'json')
      throw usageProblem(`--json and --format ${format} disagree.`, 'Give one of them.');
    if (json || format) return format ?? 'json';
    const variable = this.system.env.CHATMCP_FORMAT?.trim().toLowerCase();
    if (!variable) return this.system.stdout.isTTY ? 'table' : inPipe;
    const known = FORMATS.find((name) => name === variable);
    if (!known)
      throw usageProblem(`CHATMCP_FORMAT "${variable}" is not a format.`, `Use one of ${FORMATS.join(', ')}.`);
    return known;
  }

  onClose(cleanup: () => Promise<void>): void {
    this.#cleanups.push(cleanup);
  }

  async close(): Promise<void> {
    for (const cleanup of this.#cleanups) await cleanup();
    this.#stop.abort(DONE);
    // A process that exits now need not say goodbye to the server first.
    setImmediate(() => this.#network?.close());
    await this.diagnostics.close();
  }
}
