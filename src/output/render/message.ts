import { linesAsText, parseBody, parseQuote } from '../../model/body/body.ts';
import { type Line, line, type Span, span } from '../../model/body/rich-text.ts';
import { driveUrl } from '../../model/links.ts';
import {
  type Attachment,
  type Labels,
  type Message,
  placeName,
  type Quote,
  type Wording,
} from '../../model/records.ts';
import { dateOf, fullTime } from './dates.ts';
import { firstLine } from './wrap.ts';

// What is said about a message, whatever the format.

export function senderSpans({ sender }: Message, labels: Labels): Span[] {
  const name =
    sender?.displayName || sender?.email || labels.person(sender?.userId ?? '') || sender?.userId || 'Unknown sender';
  return [span(name, 'person'), ...(sender?.userType === 'APP' ? [span(' (app)', 'faint')] : [])];
}

function attachmentLine({ filename, mimeType, driveFileId }: Attachment): Line {
  const name = span(filename || mimeType || 'attachment');
  return line(
    span('📎 '),
    driveFileId ? { ...name, address: driveUrl(driveFileId), showsAddress: 'unless-clickable' } : name,
  );
}

const NO_TEXT = line(span('(no text)', 'faint'));

const quoted = (one: Line): Line => ({
  ...one,
  lead: `> ${one.lead ?? ''}`,
  indent: `> ${one.indent ?? ''}`,
  isQuoted: true,
});

function quoteLines(quote: Quote, labels: Labels): Line[] {
  if (quote.withheld) return [line(span('(quotes a message that the policy does not allow reading)', 'faint'))];
  const isForward = quote.quoteType === 'FORWARD';
  const { conversationDisplayName, conversationId } = quote.forwardedMetadata ?? {};
  const origin = conversationDisplayName || (conversationId && placeName(conversationId, labels));
  const heading = isForward
    ? `Forwarded${quote.sender ? ` from ${quote.sender}` : ''}${origin ? ` in ${origin}` : ''}:`
    : `${quote.sender || 'Someone'} wrote:`;
  const body = parseQuote(quote, labels.person);
  return [line(span(heading, 'faint')), ...body, ...(quote.attachments ?? []).map(attachmentLine)].map(quoted);
}

function wordingLines({ plaintextBody, seenAt }: Wording, labels: Labels): Line[] {
  const date = dateOf(seenAt);
  const heading = line(span(`(edited; ${date ? `on ${fullTime(date)}` : 'earlier'} it read:)`, 'faint'));
  const body = plaintextBody.trim() ? parseBody(plaintextBody, labels.person) : [NO_TEXT];
  return [heading, ...body.map(quoted)];
}

function reactionLine(reactions: NonNullable<Message['reactionSummaries']>): Line {
  const shown = (emoji: string): string => (/^[a-z][\w-]*$/i.test(emoji) ? `:${emoji}:` : emoji);
  return line(span(reactions.map(({ emoji, count }) => `${shown(emoji || '?')} ${count ?? 0}`).join('  '), 'faint'));
}

/** The quote, the text, the attachments, the earlier wordings and the reactions. */
export function contentLines(message: Message, labels: Labels): Line[] {
  const { plaintextBody: text, quotedMessageMetadata: quote, attachments, reactionSummaries } = message;
  const content = [
    ...(quote ? quoteLines(quote, labels) : []),
    ...(text?.trim() ? parseBody(text, labels.person) : []),
    ...(attachments ?? []).map(attachmentLine),
  ];
  if (content.length === 0) content.push(NO_TEXT);
  for (const wording of message.previous?.toReversed() ?? []) content.push(...wordingLines(wording, labels));
  if (message.removed) content.push(line(span('(no longer in Chat)', 'faint')));
  return reactionSummaries?.length ? [...content, reactionLine(reactionSummaries)] : content;
}

/** Who began a thread, and as many whole words of their first line as fit. */
export function threadSpans(start: Message, labels: Labels, width: number): Span[] {
  const sender = senderSpans(start, labels)[0]?.text;
  const [first = '', ...rest] = linesAsText(
    contentLines(
      { ...start, quotedMessageMetadata: undefined, reactionSummaries: undefined, previous: undefined },
      labels,
    ),
  ).split('\n');
  const { text, isCut } = firstLine(`${sender}: ${first}`, width - 2);
  return [span(isCut || rest.length > 0 ? `${text} …` : text, 'faint')];
}
