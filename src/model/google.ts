import { parseSecureUrl } from '../base/address.ts';
import type { Env } from '../base/system.ts';

const DEFAULT_ENDPOINT = 'https://chatmcp.googleapis.com/mcp/v1';

export function chooseEndpoint(given: string | undefined, env: Env): URL {
  return parseSecureUrl(given ?? (env.CHATMCP_ENDPOINT || DEFAULT_ENDPOINT), 'The endpoint');
}

/** Enables the APIs and creates a client of the right kind in one step. */
export const SETUP_LINK =
  'https://console.cloud.google.com/auth/overview/personal?apis=ws,wsmcp,tasksmcp&clientType=desktop&isAgent=true';

const SCOPE_PREFIX = 'https://www.googleapis.com/auth/';

const scopes = (...names: string[]): string[] => names.map((name) => SCOPE_PREFIX + name);

export const IDENTITY_SCOPES = ['openid', 'email'];
export const READ_SCOPES = scopes(
  'chat.spaces.readonly',
  'chat.memberships.readonly',
  'chat.messages.readonly',
  'chat.users.readstate.readonly',
);
export const WRITE_SCOPES = scopes('chat.messages.create', 'chat.users.readstate', 'chat.users.spacesettings');

/** gcloud's own client is not marked as an agent, and gcloud refuses a list of scopes that lacks cloud-platform. */
export function gcloudLogin(chatScopes: string[]): string {
  const all = ['openid', ...scopes('userinfo.email', 'cloud-platform'), ...chatScopes];
  return `gcloud auth application-default login --client-id-file=client_secret.json --scopes=${all.join(',')}`;
}

export function shortScope(scope: string): string {
  return scope.replace(SCOPE_PREFIX, '');
}

/** Those of `wanted` that `granted` does not cover. A scope such as chat.messages covers its narrower forms. */
export function missingScopes(wanted: string[], granted: string[]): string[] {
  return wanted.filter(
    (scope) => !granted.includes(scope) && !granted.includes(scope.replace(/\.(readonly|create)$/, '')),
  );
}
