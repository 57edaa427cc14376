import { NetworkError } from '../base/http.ts';
import { isObject, type JsonObject, objectOf, parseJson } from '../base/json.ts';
import { type HttpReply, wholeText } from '../base/network.ts';
import { evidenceIn, ServerError } from './server-error.ts';

function answers(message: unknown, id: number): message is JsonObject {
  if (!isObject(message) || 'method' in message) return false;
  // A server that could not read the request answers with no ID.
  return String(message.id) === String(id) || ('error' in message && (message.id ?? null) === null);
}

/** Returns at the response, since a server may hold the stream open after it. */
async function responseInStream(reply: HttpReply, id: number): Promise<JsonObject | undefined> {
  let response: JsonObject | undefined;
  const parser = (await import('eventsource-parser')).createParser({
    onEvent({ data }) {
      const message = parseJson(data);
      if (answers(message, id)) response ??= message;
    },
  });
  for await (const part of reply.text) {
    parser.feed(part);
    if (response) return response;
  }
  parser.feed('\n\n');
  if (response || reply.status >= 300) return response;
  throw new NetworkError('connection', 'The reply broke off before its result.');
}

/** Reads both status and body, as either may be the only sign of a failure. */
export async function readResult(reply: HttpReply, id: number): Promise<JsonObject> {
  const type = reply.header('content-type') ?? '';
  const text = /^text\/event-stream/i.test(type) ? undefined : await wholeText(reply);
  const parsed = text === undefined ? await responseInStream(reply, id) : parseJson(text);
  const body = objectOf(parsed);
  const evidence = {
    ...evidenceIn(body),
    status: reply.status,
    isWebPage: parsed === undefined && (/html/i.test(type) || /^\s*</.test(text ?? '')),
    challenge: reply.header('www-authenticate'),
    retryAfter: reply.header('retry-after'),
  };
  if (text && parsed === undefined && /^text\/plain/i.test(type)) evidence.text = text.slice(0, 1000);

  const { code } = objectOf(body.error);
  // Google's error object repeats the HTTP status, and is right where the two differ.
  if (reply.status < 300 && typeof code === 'number' && code >= 400) evidence.status = code;
  if (reply.status >= 300 || body.error || objectOf(body.result).isError) throw new ServerError(evidence);
  if (answers(body, id) && isObject(body.result)) return body.result;

  const fault = evidence.isWebPage
    ? "it is a web page, perhaps a proxy's"
    : 'it is not a JSON-RPC response to the request';
  throw new ServerError({ ...evidence, text: fault }, 'unreadable');
}
