import { type JsonObject, listOf, objectOf, parseJson, textOf } from '../base/json.ts';

/**
 * - `unauthenticated`, `throttled` and `rejected`: the server turned the request away.
 * - `unavailable`: it broke down, perhaps half-way.
 * - `unexplained`: the tool reported an error of no kind that we know.
 * - `unreadable`: the reply is not MCP.
 */
export type ServerErrorReason =
  'unauthenticated' | 'throttled' | 'rejected' | 'unavailable' | 'unexplained' | 'unreadable';

export interface Evidence {
  status: number;
  /** The server's own words. */
  text: string;
  /** Status names and reasons, which unlike the words are not localised. */
  codes: string[];
  links: string[];
  rpcCode?: number;
  /** The revisions of MCP that the server says it speaks. */
  revisions?: unknown[];
  isWebPage?: boolean;
  challenge?: string;
  retryAfter?: string;
}

/** A reply that is not a result. */
export class ServerError extends Error {
  readonly reason: ServerErrorReason;
  readonly evidence: Evidence;

  constructor(evidence: Evidence, reason: ServerErrorReason = reasonOf(evidence)) {
    super(evidence.text);
    this.reason = reason;
    this.evidence = evidence;
  }
}

/** Whether the codes or the words show this sign. */
export function shows({ codes, text }: Evidence, sign: RegExp): boolean {
  return codes.some((code) => sign.test(code)) || sign.test(text);
}

const CANCELLED = 499;
const NOT_IMPLEMENTED = 501;
const RPC_INTERNAL_ERROR = -32603;

function reasonOf(evidence: Evidence): ServerErrorReason {
  const { status, rpcCode } = evidence;
  if (status === 401) return 'unauthenticated';
  if (status === 429) return 'throttled';
  if (status === NOT_IMPLEMENTED) return 'rejected';
  if (status >= 500 || status === 408 || status === CANCELLED) return 'unavailable';
  if (shows(evidence, /RESOURCE_EXHAUSTED|RATE_LIMIT_EXCEEDED|quota exceeded|has been exhausted/i)) return 'throttled';
  if (status >= 300 || shows(evidence, /unsupported (mcp )?protocol|Unknown name "_meta"/i)) return 'rejected';
  if (shows(evidence, /UNAUTHENTICATED|invalid authentication credentials/)) return 'unauthenticated';
  if (shows(evidence, /\b(INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED)\b|Internal error|currently unavailable|Deadline e/)) {
    return 'unavailable';
  }
  if (rpcCode === RPC_INTERNAL_ERROR) return 'unavailable';
  return rpcCode !== undefined && rpcCode <= -32020 ? 'rejected' : 'unexplained';
}

export const RPC = { invalidRequest: -32600, headerMismatch: -32020, missingCapability: -32021, wrongRevision: -32022 };

/** Whether the server turned the request away for its form, whatever it asked for. */
export function refusesProtocol(error: unknown): error is ServerError {
  if (!(error instanceof ServerError) || error.reason !== 'rejected') return false;
  const { rpcCode = 0, status, text } = error.evidence;
  return (
    Object.values(RPC).includes(rpcCode) ||
    (status === 400 && !text) ||
    /protocol.?(version|revision)|"_meta"/i.test(text)
  );
}

export function contentText(result: JsonObject): string {
  return listOf(result.content)
    .flatMap((part) => textOf(objectOf(part).text) ?? [])
    .join('\n');
}

/** Reads a tool's error result, a JSON-RPC error, or Google's own error object. */
export function evidenceIn(body: JsonObject): Omit<Evidence, 'status'> {
  const result = objectOf(body.result);
  // An error status can come with a normal result, whose content is the user's data and no explanation.
  const toolText = result.isError ? contentText(result) : '';
  const error = objectOf(body.error ?? objectOf(parseJson(toolText)).error);
  const statuses = [error, objectOf(error.data), objectOf(objectOf(result._meta)['google.com/error'])];
  const details = statuses.flatMap((status) => listOf(status.details)).map(objectOf);
  const text = textOf(error.message) ?? textOf(body.error) ?? toolText;
  return {
    text,
    codes: [...statuses.map((status) => status.status), ...details.map((detail) => detail.reason)].flatMap(
      (reason) => textOf(reason) ?? [],
    ),
    links: [
      ...(text.match(/https:\/\/[^\s"'<>]*[^\s"'<>.,)]/g) ?? []),
      ...details.map((detail) => objectOf(detail.metadata).activationUrl),
      ...details.flatMap((detail) => listOf(detail.links)).map((link) => objectOf(link).url),
    ].flatMap((link) => textOf(link) ?? []),
    revisions: listOf(objectOf(error.data).supported),
    rpcCode: typeof error.code === 'number' && error.code < 0 ? error.code : undefined,
  };
}
