import { accessSync, constants, rmSync } from 'node:fs';
import { join } from 'node:path';
import { AppError, messageOf } from '../base/errors.ts';
import { objectOf, parseJson, textOf } from '../base/json.ts';
import { makePrivateFolder, namesIn, readIfPresent, userFolder, writePrivateJson } from '../base/private-files.ts';
import { keepSecret } from '../base/secrets.ts';
import type { Env } from '../base/system.ts';
import { shellWord } from '../base/text.ts';
import { type Account, isAccount, isClient, type OAuthClient, secretsOf } from './account.ts';

const FORMAT = 1;

interface Settings {
  active?: string;
  client?: OAuthClient;
}

/** The accounts on this machine, a private file each, and which of them is active. */
export class AccountStore {
  readonly folder: string;
  readonly #accountsFolder: string;
  readonly #settingsPath: string;

  constructor(env: Env) {
    this.folder = userFolder('config', env);
    this.#accountsFolder = join(this.folder, 'accounts');
    this.#settingsPath = join(this.folder, 'settings.json');
  }

  /** A damaged file counts as none: signing in or switching writes it anew. */
  get settings(): Settings {
    let stored: unknown;
    try {
      stored = parseJson(readIfPresent(this.#settingsPath) ?? '');
    } catch {}
    const { active, client } = objectOf(stored);
    return { active: textOf(active), client: isClient(client) ? client : undefined };
  }

  get emails(): string[] {
    const names = namesIn(this.#accountsFolder).flatMap((name) => /^([\w@+.%-]+)\.json$/.exec(name)?.[1] ?? []);
    return names.map((name) => new URLSearchParams(`e=${name.replaceAll('+', '%2B')}`).get('e') ?? name).sort();
  }

  /** Every path that should be private. */
  get paths(): string[] {
    return [this.folder, this.#accountsFolder, this.#settingsPath, ...this.emails.map((email) => this.pathOf(email))];
  }

  pathOf(email: string): string {
    const name = email.replace(/[^\w@+.-]/gu, (character) =>
      Buffer.from(character).toString('hex').replace(/../g, '%$&'),
    );
    return join(this.#accountsFolder, `${name}.json`);
  }

  load(email: string): Account {
    const path = this.pathOf(email);
    const login = `\`chatmcp auth login --account ${shellWord(email)}\``;
    const text = readIfPresent(path);
    if (text === undefined) {
      const others = this.emails.length > 0 ? `, or use one of: ${this.emails.join(', ')}` : '.';
      throw new AppError('setup', `${email} is not signed in.`, `Run ${login}${others}`);
    }
    const stored = parseJson(text);
    const { format } = objectOf(stored);
    if (typeof format === 'number' && format > FORMAT) {
      throw new AppError('setup', `${path} was written by a newer chatmcp.`, `Update chatmcp, or run ${login}.`);
    }
    if (format !== FORMAT || !isAccount(stored))
      throw new AppError('setup', `${path} is damaged.`, `Run ${login} to replace it.`);
    keepSecret(...secretsOf(stored));
    return stored;
  }

  /** For work that a missing or damaged account must not block. */
  tryLoad(email: string): Account | undefined {
    try {
      return this.load(email);
    } catch {
      return undefined;
    }
  }

  /** Fails now, rather than after the user has been through the browser. */
  async prepare(): Promise<void> {
    await this.#saving(async () => {
      for (const folder of [this.folder, this.#accountsFolder]) makePrivateFolder(folder);
      accessSync(this.#accountsFolder, constants.W_OK);
    });
  }

  save(account: Account): Promise<void> {
    return this.#saving(() => writePrivateJson(this.pathOf(account.email), { format: FORMAT, ...account }));
  }

  updateSettings(changes: Settings): Promise<void> {
    return this.#saving(() => writePrivateJson(this.#settingsPath, { format: FORMAT, ...this.settings, ...changes }));
  }

  async remove(email: string): Promise<void> {
    const path = this.pathOf(email);
    // A write that was killed leaves its tokens beside the file.
    const leftovers = namesIn(this.#accountsFolder)
      .map((name) => join(this.#accountsFolder, name))
      .filter((other) => other.startsWith(path) && /^\.\d+$/.test(other.slice(path.length)));
    for (const file of [path, ...leftovers]) rmSync(file, { force: true, recursive: true });
    if (this.settings.active === email) await this.updateSettings({ active: undefined });
  }

  async #saving(write: () => Promise<void>): Promise<void> {
    try {
      await write();
    } catch (error) {
      throw new AppError(
        'failure',
        `The sign-in could not be saved in ${this.folder}: ${messageOf(error)}.`,
        'Make that folder writable, or point XDG_CONFIG_HOME at one that is.',
        error,
      );
    }
  }
}
