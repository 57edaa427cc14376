import { safeHref } from '../../model/body/rich-text.ts';
import type { HitFinder } from '../../model/query/hits.ts';
import type { Labels, Message, ShownMessage, User } from '../../model/records.ts';
import { anchorOf } from '../../model/site.ts';
import { highlighted } from '../render/highlight.ts';
import { contentLines, senderSpans, threadSpans } from '../render/message.ts';
import { linesHtml } from './body.ts';
import { timeElement } from './document.ts';
import { type Content, type Html, html, isolated, joined } from './markup.ts';

const SUMMARY_WIDTH = 80;

/** A name, and what tells its owner from another of that name: the address, or else the ID. */
export function personOf(sender: User | undefined, labels: Labels): [name: string, address: string] {
  const name = senderSpans({ messageId: '', sender }, labels)
    .map(({ text }) => text)
    .join('');
  const address = sender?.email || sender?.userId || '';
  return [name, address === name ? '' : address];
}

export function personHtml(user: User, labels: Labels): Html {
  const [name, address] = personOf(user, labels);
  return html`${isolated(name)}${address && html` <span class="faint">${isolated(address)}</span>`}`;
}

/** Who began a thread, and their first words. */
export function openingOf(start: Message, labels: Labels): Html {
  return isolated(threadSpans(start, labels, SUMMARY_WIDTH)[0]?.text ?? '');
}

export const noteHtml = (text: Content): Html => html`<p class="note">${text}</p>\n`;

/** For a reply that does not stand under its thread. */
export function replyNote(start: Message | undefined, labels: Labels): Html {
  return noteHtml(start ? ['Reply to ', openingOf(start, labels)] : 'Reply in an earlier thread');
}

export interface MessageLook {
  isReply?: boolean;
  /** Its conversation, where no heading gives that. */
  place?: string;
  findHits?: HitFinder;
}

export function messageHtml(message: ShownMessage, labels: Labels, { isReply, place, findHits }: MessageLook): Html {
  const { messageId, sender, createTime, url, hit, mentionsMe, previous, removed } = message;
  const anchor = anchorOf(messageId);
  const [name, address] = personOf(sender, labels);
  const tag = (text: string): Html => html`<span class="tag">${text}</span>`;
  const facts = [
    html`<b>${isolated(name)}</b>`,
    address && isolated(address),
    place && html`<span>in ${isolated(place)}</span>`,
    html`<a href="#${anchor}">${createTime ? timeElement(createTime) : 'No time'}</a>`,
    html`<a class="chat" href="${safeHref(url)}">Open in Chat</a>`,
    place && message.threadedReply && tag('Reply'),
    hit && tag('Match'),
    mentionsMe && tag('Mention'),
    Boolean(previous?.length) && tag('Edited'),
    removed && html`<span class="tag warning">Removed</span>`,
  ];
  const lines = contentLines(message, labels);
  const body = linesHtml(findHits && hit !== false ? lines.map((one) => highlighted(one, findHits)) : lines);
  const classes = [isReply && 'reply', hit && 'hit'].filter(Boolean).join(' ');
  const attributes = html`id="${anchor}"${classes && html` class="${classes}"`}`;
  return html`<article ${attributes}><header>${joined(facts, ' ')}</header>\n${body}</article>\n`;
}
