import { driveUrl } from '../../model/links.ts';
import { type Attachment, type Labels, type Message, placeName, type Quote } from '../../model/records.ts';
import { parseBody, plainLines } from './body.ts';
import { type Line, line, type Span, span } from './rich-text.ts';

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
    driveFileId ? { ...name, href: driveUrl(driveFileId), showsHref: 'unless-clickable' } : name,
  );
}

function quoteLines(quote: Quote, labels: Labels): Line[] {
  const isForward = quote.quoteType === 'FORWARD';
  const { conversationDisplayName, conversationId } = quote.forwardedMetadata ?? {};
  const origin = conversationDisplayName || (conversationId && placeName(conversationId, labels));
  const heading = isForward
    ? `Forwarded${quote.sender ? ` from ${quote.sender}` : ''}${origin ? ` in ${origin}` : ''}:`
    : `${quote.sender || 'Someone'} wrote:`;
  const text = quote.plaintextBody;
  const body = !text ? [] : isForward ? parseBody(text, (userId) => labels.person(userId)) : plainLines(text);
  return [line(span(heading, 'faint')), ...body, ...(quote.attachments ?? []).map(attachmentLine)].map((one) => ({
    ...one,
    lead: `> ${one.lead ?? ''}`,
    indent: `> ${one.indent ?? ''}`,
  }));
}

function reactionLine(reactions: NonNullable<Message['reactionSummaries']>): Line {
  const shown = (emoji: string): string => (/^[a-z][\w-]*$/i.test(emoji) ? `:${emoji}:` : emoji);
  return line(span(reactions.map(({ emoji, count }) => `${shown(emoji || '?')} ${count ?? 0}`).join('  '), 'faint'));
}

/** The quote, the text, the attachments and the reactions. */
export function contentLines(message: Message, labels: Labels): Line[] {
  const { plaintextBody: text, quotedMessageMetadata: quote, attachments, reactionSummaries } = message;
  const content = [
    ...(quote ? quoteLines(quote, labels) : []),
    ...(text?.trim() ? parseBody(text, (userId) => labels.person(userId)) : []),
    ...(attachments ?? []).map(attachmentLine),
  ];
  if (content.length === 0) content.push(line(span('(no text)', 'faint')));
  return reactionSummaries?.length ? [...content, reactionLine(reactionSummaries)] : content;
}
