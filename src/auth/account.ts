import type { Network } from '../base/network.ts';
import { either, list, nonEmptyText, number, oneOf, optional, record, text } from '../base/shape.ts';
import type { Clock, Env } from '../base/system.ts';
import { shellWord } from '../base/text.ts';
import { missingScopes, WRITE_SCOPES } from '../model/google.ts';
import type { Identity } from '../model/tools.ts';

export interface OAuthClient {
  clientId: string;
  clientSecret?: string;
  authUri: string;
  tokenUri: string;
}

/** What gets a new access token. */
export type Grant =
  | { kind: 'login'; client: OAuthClient; refreshToken: string }
  | { kind: 'authorized_user'; client: OAuthClient; refreshToken: string }
  | { kind: 'service_account'; tokenUri: string; clientEmail: string; privateKey: string };

export interface AccessToken {
  value: string;
  /** Milliseconds since 1970; absent when the server did not say. */
  expiresAt?: number;
}

/** One stored account. Whatever a release wrote, every later one has to open. */
export interface Account {
  email: string;
  userId?: string;
  /** The endpoint's origin at sign-in. The tokens go nowhere else. */
  origin: string;
  grant: Grant;
  /** Empty when the server did not say. */
  scopes: string[];
  quotaProject?: string;
  accessToken?: AccessToken;
}

export const isClient = record<OAuthClient>({
  clientId: nonEmptyText,
  clientSecret: optional(text),
  authUri: nonEmptyText,
  tokenUri: nonEmptyText,
});

export const isAccount = record<Account>({
  email: nonEmptyText,
  userId: optional(text),
  origin: nonEmptyText,
  grant: either(
    record({ kind: oneOf('login', 'authorized_user'), client: isClient, refreshToken: nonEmptyText }),
    record({
      kind: oneOf('service_account'),
      tokenUri: nonEmptyText,
      clientEmail: nonEmptyText,
      privateKey: nonEmptyText,
    }),
  ),
  scopes: list(text),
  quotaProject: optional(text),
  accessToken: optional(record({ value: text, expiresAt: optional(number) })),
});

export const SOURCES: Record<Grant['kind'], string> = {
  login: 'browser sign-in',
  authorized_user: 'gcloud credentials',
  service_account: 'service account',
};

export function secretsOf({ grant, accessToken }: Pick<Account, 'grant' | 'accessToken'>): (string | undefined)[] {
  const own = grant.kind === 'service_account' ? [grant.privateKey] : [grant.refreshToken, grant.client.clientSecret];
  return [...own, accessToken?.value];
}

/** An OAuth client's ID begins with its project's number, and a service account's address has its project's ID. */
export function projectOf(grant: Grant): string {
  if (grant.kind === 'service_account') return /@([^.]+)\.iam\./.exec(grant.clientEmail)?.[1] ?? grant.clientEmail;
  return /^\d+/.exec(grant.client.clientId)?.[0] ?? grant.client.clientId;
}

export function canWrite({ scopes }: Pick<Account, 'scopes'>): boolean {
  return missingScopes(WRITE_SCOPES, scopes).length < WRITE_SCOPES.length;
}

export function loginCommand({ email, grant }: Pick<Account, 'email' | 'grant'>, write: boolean): string {
  const command = `chatmcp auth login${write ? ' --write' : ''}`;
  if (grant.kind === 'login') return `${command} --account ${shellWord(email)}`;
  return `${command} --credentials FILE${grant.kind === 'service_account' ? ` --subject ${shellWord(email)}` : ''}`;
}

export interface AuthContext {
  env: Env;
  network: Network;
  clock: Clock;
  signal: AbortSignal;
  notify(text: string): void;
}

export interface Credentials {
  /** Empty for a ready token, which names no account. */
  identity: Identity;
  quotaProject?: string;
  /** The Cloud project that the credentials come from. A ready token does not say. */
  ownProject?: string;
  /** Keeps one user's cached names apart from another's. */
  cacheKey: string;
  token(): Promise<string>;
  /** Replaces a token that the service refused. False where there is no way to. */
  renew(refused: string): Promise<boolean>;
  /** The command that signs this user in again; undefined for a ready token. */
  loginCommand(write: boolean): string | undefined;
}
