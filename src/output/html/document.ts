import { hash } from 'node:crypto';
import type { Identity, Omission } from '../../model/tools.ts';
import { fullTime } from '../render/dates.ts';
import { type Content, Html, html, isolated } from './markup.ts';
import { STYLE } from './style.ts';

// What all pages have in common.

const allowed = (source: string): string => `'sha256-${hash('sha256', source, 'base64')}'`;
const POLICY = `default-src 'none'; style-src ${allowed(STYLE)}; base-uri 'none'; form-action 'none'`;

/**
 * All before the body. A page may run no script but `script` and the site's own search files. Browsers differ on whether
 * a file beside a page on the disk counts as 'self', so the scheme is named too.
 */
export function pageStart(title: string, script?: string): Html {
  const policy = script ? `${POLICY}; script-src ${allowed(script)} 'self' file:` : POLICY;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Html(policy)}">
<meta http-equiv="X-DNS-Prefetch-Control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${new Html(STYLE)}</style>
</head>
`;
}

export const PAGE_END = html`</body>\n</html>\n`;

/** One that has no value is left out. */
export type Fact = [name: string, value: Content];

export function factList(facts: Fact[]): Html {
  const rows = facts.map(([name, value]) => value && html`<dt>${name}</dt><dd>${value}</dd>\n`);
  return html`<dl>\n${rows}</dl>\n`;
}

export function accountFact({ email, userId, isMadeUp }: Identity): Fact {
  const account = email ?? userId;
  return ['Account', [account ? isolated(account) : 'Not known', isMadeUp && ' (a demo: all of this is made up)']];
}

export const zoneName = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC';

export function timeElement(time: string | number): Html {
  const date = new Date(time);
  return html`<time datetime="${date.toISOString()}">${fullTime(date)}</time>`;
}

export const warning = (text: string): Html => html`<span class="warning">${text}</span>`;

/** For a reader who has never seen chatmcp. */
export const LEFT_OUT: Record<Omission, string> = {
  apps: "Messages from apps, which Google's search cannot see.",
  muted: "Muted spaces, which Google's search cannot see.",
  earlier: 'Messages from before the backup begins.',
  later: 'Messages sent since the backup was last brought up to date.',
  otherConversations: 'Conversations that the backup was not asked to hold.',
  policy: "Conversations and quotes that its maker's policy does not allow reading.",
};

export const COMPLETE = 'Yes, apart from what it is said to leave out.';

const ATTACHMENTS = 'Attached files, of which only the names are given.';

export function leftOutFact(sentences: (string | false | undefined)[]): Fact {
  return ['Leaves out', [...sentences, ATTACHMENTS].filter(Boolean).join(' ')];
}
