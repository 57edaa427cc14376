// Several programs side by side through a simulated day, on one machine.
import { Writable } from 'node:stream';
import { Client } from '../../src/chat/client.ts';
import { START_MS } from './data.js';

/** Time stands still while any program is awake, and then jumps to when the next one is due. */
export class Day {
  #ms = START_MS;
  #awake = 0;
  #sleepers = [];

  /** The day begins at `startSecond`. The world goes by its time. */
  constructor(user, world, startSecond = 0) {
    this.user = user;
    this.world = world;
    this.#ms += startSecond * 1000;
    world.now = () => this.#ms;
    this.clock = { now: () => this.#ms, sleep: (ms, signal) => this.#sleep(ms, signal) };
  }

  get seconds() {
    return (this.#ms - START_MS) / 1000;
  }

  /** Runs these functions side by side, and gives their results. */
  together(...programs) {
    this.#awake += programs.length;
    return Promise.all(programs.map((program) => program().finally(() => this.#rest())));
  }

  /** Runs a watch, and notes for each message how many seconds after it was sent it was shown. */
  async watch(args, shown = []) {
    const stdout = new Writable({
      write: (chunk, _encoding, done) => {
        for (const line of String(chunk).split('\n').filter(Boolean)) shown.push(this.#timed(JSON.parse(line)));
        done();
      },
    });
    const { code, stderr } = await this.user.inProcess(['watch', ...args], { clock: this.clock, stdout });
    return { code, stderr, shown };
  }

  /** Runs `watch --once` with a cursor file at the start of each minute. */
  async cron(args, minutes) {
    const shown = [];
    const firstMs = this.#ms;
    for (let minute = 0; minute <= minutes; minute++) {
      await this.#sleep(firstMs + minute * 60_000 - this.#ms);
      const { code, stderr } = await this.watch(['--once', '--cursor-file', this.user.path('cron'), ...args], shown);
      if (code !== 0) return { code, stderr, shown };
    }
    return { code: 0, shown };
  }

  /** Keeps open what `ui` shows, without its screen. `eachMinute` stands for the user. */
  async ui(minutes, eachMinute = () => {}) {
    const [shown, notes, stop] = [[], [], new AbortController()];
    const settings = { env: this.user.env, clock: this.clock, signal: stop.signal, notify: (text) => notes.push(text) };
    const client = await Client.open({ ...settings, command: 'ui', maxRequests: 0 });
    const workspace = await client.workspace({ onChange() {}, onArrival: (one) => shown.push(this.#timed(one)) });
    const use = async () => {
      for (let minute = 0; minute < minutes; minute++) {
        await this.#sleep(60_000);
        await eachMinute(workspace, minute);
      }
      stop.abort(new Error('Quit'));
    };
    this.#awake++;
    const used = use().finally(() => this.#rest());
    await workspace.run().catch((error) => stop.signal.aborted || Promise.reject(error));
    await used;
    await client.close();
    return { shown, stderr: notes.join('\n') };
  }

  #timed({ messageId, createTime }) {
    return { messageId, second: this.seconds, delay: (this.#ms - Date.parse(createTime)) / 1000 };
  }

  #sleep(ms, signal) {
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const wake = (settle) => {
        signal?.removeEventListener('abort', abort);
        this.#sleepers.splice(this.#sleepers.indexOf(sleeper), 1);
        this.#awake++;
        settle();
      };
      const abort = () => wake(() => reject(signal.reason));
      const sleeper = { atMs: this.#ms + Math.ceil(ms), wake: () => wake(resolve) };
      signal?.addEventListener('abort', abort);
      this.#sleepers.push(sleeper);
      this.#rest();
    });
  }

  #rest() {
    if (--this.#awake > 0 || this.#sleepers.length === 0) return;
    this.#ms = Math.max(this.#ms, Math.min(...this.#sleepers.map(({ atMs }) => atMs)));
    for (const sleeper of this.#sleepers.filter(({ atMs }) => atMs <= this.#ms)) sleeper.wake();
  }
}

/** In seconds. */
export function delaysOf(shown) {
  const delays = shown.map(({ delay }) => delay).sort((a, b) => a - b);
  return { median: delays[delays.length >> 1], worst: delays.at(-1) };
}
