import type { Identity } from './tools.ts';

export interface Credentials {
  /** Empty for a ready token, which names no account. */
  identity: Identity;
  quotaProject?: string;
  /** Keeps one user's cached names apart from another's. */
  cacheKey: string;
  token(): Promise<string>;
  /** Replaces a token that the service refused. False where there is no way to. */
  renew(refused: string): Promise<boolean>;
  /** The command that signs this user in again; undefined for a ready token. */
  loginCommand(write: boolean): string | undefined;
}
