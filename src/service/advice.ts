import type { Credentials } from '../auth/account.ts';
import { AppError, type ErrorKind, errorCode, hasKind } from '../base/errors.ts';
import { NetworkError } from '../base/http.ts';
import { excerpt, redact } from '../base/secrets.ts';
import { REVISION } from '../mcp/dialect.ts';
import { isDailyQuota, retryAfterMs } from '../mcp/retry.ts';
import { type Evidence, refusesProtocol, ServerError, type ServerErrorReason, shows } from '../mcp/server-error.ts';
import { SETUP_LINK, shortScope, WRITE_SCOPES } from '../model/google.ts';
import { effectOf } from '../model/tools.ts';
import { BudgetExhausted } from './request-budget.ts';

interface Situation extends Evidence {
  reason: ServerErrorReason;
  error: ServerError;
  tool: string;
  credentials?: Credentials;
  retryAfterMs?: number;
}

interface Rule {
  applies(situation: Situation): boolean;
  kind: ErrorKind;
  cause: string | ((situation: Situation) => string);
  fix: string | ((situation: Situation) => string);
}

const CONSOLE = 'https://console.cloud.google.com';

const sign =
  (pattern: RegExp) =>
  (situation: Situation): boolean =>
    shows(situation, pattern);

function isDenied(situation: Situation): boolean {
  const words = /PERMISSION_DENIED|does not have permission|permission denied|access is not enabled/i;
  return situation.status === 403 || shows(situation, words);
}

function scopesIn({ challenge }: Situation): string[] {
  return (
    /\bscope="([^"]*)"/
      .exec(challenge ?? '')?.[1]
      ?.split(' ')
      .filter(Boolean) ?? []
  );
}

function scopeFix(situation: Situation): string {
  const scopes = scopesIn(situation);
  const needsWrite =
    effectOf(situation.tool) !== 'read' ||
    situation.tool === 'get_notification_settings' ||
    (scopes.some((scope) => WRITE_SCOPES.includes(scope)) && !scopes.some((scope) => scope.endsWith('.readonly')));
  const login = situation.credentials?.loginCommand(needsWrite);
  return login
    ? `Run \`${login}\` and grant every scope that it asks for.`
    : `Put a token with that scope in CHATMCP_TOKEN, or unset it and run \`chatmcp auth login${needsWrite ? ' --write' : ''}\`.`;
}

function quotaFix({ retryAfterMs: waitMs, error }: Situation): string {
  const seconds = Math.ceil((waitMs ?? 0) / 1000);
  const when = seconds > 120 ? `in ${Math.ceil(seconds / 60)} minutes` : seconds > 0 ? `in ${seconds} s` : 'later';
  return `Try again ${isDailyQuota(error) && !seconds ? 'tomorrow' : when}. The whole Cloud project shares 5,000 requests a day and 300 searches a minute. \`chatmcp quota\` shows what this machine has used.`;
}

/** The first that applies wins. Statuses and codes come before words, which may be localised. */
const RULES: Rule[] = [
  {
    applies: ({ reason }) => reason === 'unreadable',
    kind: 'failure',
    cause: "The service's reply could not be understood",
    fix: 'Check --endpoint and any proxy; `chatmcp doctor` tests both.',
  },
  {
    applies: ({ status }) => status >= 300 && status < 400,
    kind: 'failure',
    cause: 'The endpoint answered with a redirect, which chatmcp does not follow, to protect your token',
    fix: 'Give the final address with --endpoint, or sign in to your network if it has a login page.',
  },
  {
    applies: ({ reason }) => reason === 'throttled',
    kind: 'temporary',
    cause: 'A Google Chat quota is used up',
    fix: quotaFix,
  },
  {
    applies: ({ reason }) => reason === 'unavailable',
    kind: 'temporary',
    cause: 'The service had a temporary failure',
    fix: 'Run the command again in a moment.',
  },
  {
    applies: ({ isWebPage, status, challenge }) => Boolean(isWebPage) && !challenge && [401, 403, 407].includes(status),
    kind: 'temporary',
    cause: "A web page, perhaps a proxy's or a network's login page, answered in the service's place",
    fix: 'Sign in to your network or check HTTPS_PROXY, then run the command again.',
  },
  {
    applies: (s) =>
      /insufficient_scope/.test(s.challenge ?? '') || shows(s, /SCOPE_INSUFFICIENT|insufficient authentication scopes/),
    kind: 'setup',
    cause: (s) =>
      `The token lacks a scope that ${s.tool} needs: ${scopesIn(s).map(shortScope).join(' or ') || 'not named'}`,
    fix: scopeFix,
  },
  {
    applies: ({ reason }) => reason === 'unauthenticated',
    kind: 'setup',
    cause: 'The token has expired or is not valid',
    fix: ({ credentials }) => {
      const login = credentials?.loginCommand(false);
      return login
        ? `Run \`${login}\`.`
        : 'Put a fresh token in CHATMCP_TOKEN, or unset it and run `chatmcp auth login`.';
    },
  },
  {
    applies: sign(/UserDeniedAction/),
    kind: 'approval',
    cause: 'The approval was refused, so nothing was done',
    fix: 'Run it again on a terminal to be asked again.',
  },
  {
    applies: sign(/AdminPolicyBlock/),
    kind: 'approval',
    cause: "Your organisation's policy blocks this action",
    fix: 'Ask your Workspace administrator to allow it.',
  },
  {
    // Google gives this the reason SERVICE_DISABLED too.
    applies: sign(/requires a quota project/),
    kind: 'setup',
    cause: 'These credentials need a quota project',
    fix: 'Add --quota-project PROJECT, or store one with `chatmcp auth login --credentials FILE --quota-project PROJECT`.',
  },
  {
    applies: sign(/SERVICE_DISABLED|has not been used in project|it is disabled/),
    kind: 'setup',
    cause: 'An API is not enabled in the Cloud project',
    fix: ({ links }) =>
      `Enable chat.googleapis.com and chatmcp.googleapis.com, then wait a few minutes: ${links[0] ?? `${CONSOLE}/apis/library`}`,
  },
  {
    applies: sign(/Chat app not found/i),
    kind: 'setup',
    cause: 'Writing needs a Chat app, and the Cloud project has none',
    fix: ({ links }) => `Configure one: ${links[0] ?? `${CONSOLE}/apis/api/chat.googleapis.com/hangouts-chat`}`,
  },
  {
    applies: (s) => s.tool === 'list_memberships' && isDenied(s) && !shows(s, /access is not enabled/i),
    kind: 'setup',
    cause: "Permission to list the members was denied, perhaps because the space's owners hide the member list",
    fix: 'Ask an owner of the space. If other commands are denied too, run `chatmcp doctor`.',
  },
  {
    applies: isDenied,
    kind: 'setup',
    cause: 'Permission was denied',
    fix: ({ links }) =>
      `Check that you are in the conversation, that your administrator allows the client, and that it was created for an "AI-powered agent": ${links[0] ?? SETUP_LINK}`,
  },
  {
    applies: ({ error }) => refusesProtocol(error),
    kind: 'failure',
    cause: `The endpoint does not accept the MCP protocol as chatmcp speaks it, in revision ${REVISION} or as a plain request`,
    fix: 'Check --endpoint and any proxy that rewrites headers, and update chatmcp.',
  },
  {
    applies: (s) =>
      s.rpcCode === -32601 || shows(s, /unknown tool|tool \S+ (was )?not found|tool not found|no such tool/i),
    kind: 'setup',
    cause: ({ tool }) => `This Cloud project does not have the tool ${tool}`,
    fix: 'Google brings tools to projects at different times. `chatmcp tools` lists the ones that yours has.',
  },
  {
    applies: ({ status, text }) => status === 404 && !text,
    kind: 'failure',
    cause: 'There is no MCP service at the endpoint',
    fix: 'Check --endpoint and CHATMCP_ENDPOINT.',
  },
  {
    applies: (s) => s.status === 404 || shows(s, /NOT_FOUND|not found/),
    kind: 'notFound',
    cause: 'Chat has no such conversation, thread or message',
    fix: '`chatmcp conversations` lists the ones that you are in.',
  },
  {
    applies: (s) =>
      s.status === 400 ||
      s.status === 501 ||
      s.rpcCode === -32602 ||
      shows(s, /INVALID_ARGUMENT|UNIMPLEMENTED|Cannot find field|Unknown name|invalid (argument|value|page.?token)/i),
    kind: 'usage',
    cause: 'The service rejected the request',
    fix: 'Check the values given. --dry-run shows the call, and `chatmcp tools NAME` what the service takes.',
  },
];

const UNRECOGNISED: Omit<Rule, 'applies'> = {
  kind: 'failure',
  cause: 'The service reported an error',
  fix: 'Run `chatmcp doctor` to check the set-up.',
};

/** Says what a failed reply means and what to do about it. */
export function advise(
  error: ServerError,
  tool: string,
  credentials: Credentials | undefined,
  nowMs: number,
): AppError {
  const { evidence, reason } = error;
  const situation = { ...evidence, reason, error, tool, credentials, retryAfterMs: retryAfterMs(error, nowMs) };
  const rule = RULES.find(({ applies }) => applies(situation)) ?? UNRECOGNISED;
  const word = (text: Rule['cause']): string => (typeof text === 'string' ? text : text(situation));
  const detail = [evidence.status >= 300 && `HTTP ${evidence.status}`, excerpt(evidence.text).replace(/\.$/, '')]
    .filter(Boolean)
    .join(': ');
  return new AppError(rule.kind, `${word(rule.cause)}${detail && ` (${detail})`}.`, redact(word(rule.fix)), error);
}

export function unreadable(what: string): AppError {
  return advise(new ServerError({ status: 200, text: what, codes: [], links: [] }, 'unreadable'), '', undefined, 0);
}

/** Whether this is how a deployment that lacks an optional field would refuse it. */
export function rejectsField(error: unknown, field: RegExp): boolean {
  return hasKind(error, 'usage') || (hasKind(error, 'failure') && field.test(error.message));
}

/** Whether a call about another conversation would only meet the same error. */
export function failsEverywhere(error: unknown): boolean {
  if (!(error instanceof AppError) || error instanceof BudgetExhausted) return true;
  const { cause, kind } = error;
  if (error instanceof NetworkError)
    return /CONNREFUSED|NOTFOUND|EAI_AGAIN|UNREACH|CONNECT_TIMEOUT/.test(errorCode(cause) ?? '');
  if (cause instanceof ServerError)
    return cause.reason === 'throttled' || cause.reason === 'unauthenticated' || Boolean(cause.evidence.challenge);
  return kind === 'setup' || kind === 'approval' || kind === 'interrupted';
}
