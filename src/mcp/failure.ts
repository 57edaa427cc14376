import { type JsonObject, listOf, objectOf, parseJson, textOf } from '../base/json.ts';

/**
 * - `unauthenticated`, `throttled` and `rejected`: the server turned the request away.
 * - `unavailable`: it broke down, perhaps half-way.
 * - `unexplained`: the tool reported an error of no kind that we know.
 * - `unreadable`: the reply is not MCP.
 */
export type FailureKind = 'unauthenticated' | 'throttled' | 'rejected' | 'unavailable' | 'unexplained' | 'unreadable';

export interface Evidence {
  status: number;
  /** The server's own words. */
  text: string;
  /** Status names and reasons, which unlike the words are not localised. */
  reasons: string[];
  links: string[];
  rpcCode?: number;
  challenge?: string;
  retryAfter?: string;
}

/** A reply that is not a result. */
export class Failure extends Error {
  readonly kind: FailureKind;
  readonly evidence: Evidence;

  constructor(evidence: Evidence, kind: FailureKind = kindOf(evidence)) {
    super(evidence.text);
    this.kind = kind;
    this.evidence = evidence;
  }
}

/** Whether the reasons or the words show this sign. */
export function shows({ reasons, text }: Evidence, sign: RegExp): boolean {
  return reasons.some((reason) => sign.test(reason)) || sign.test(text);
}

const CANCELLED = 499;
const RPC_INTERNAL_ERROR = -32603;

function kindOf(evidence: Evidence): FailureKind {
  const { status, rpcCode } = evidence;
  if (status === 401) return 'unauthenticated';
  if (status === 429) return 'throttled';
  if (status >= 500 || status === 408 || status === CANCELLED) return 'unavailable';
  if (shows(evidence, /RESOURCE_EXHAUSTED|RATE_LIMIT_EXCEEDED|quota exceeded|has been exhausted/i)) return 'throttled';
  if (status >= 300) return 'rejected';
  if (shows(evidence, /UNAUTHENTICATED|invalid authentication credentials/)) return 'unauthenticated';
  if (shows(evidence, /\b(INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED)\b|Internal error|currently unavailable|Deadline e/)) {
    return 'unavailable';
  }
  if (rpcCode === RPC_INTERNAL_ERROR) return 'unavailable';
  return rpcCode !== undefined && rpcCode <= -32020 ? 'rejected' : 'unexplained';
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
    reasons: [...statuses.map((status) => status.status), ...details.map((detail) => detail.reason)].flatMap(
      (reason) => textOf(reason) ?? [],
    ),
    links: [
      ...(text.match(/https:\/\/[^\s"'<>]*[^\s"'<>.,)]/g) ?? []),
      ...details.map((detail) => objectOf(detail.metadata).activationUrl),
      ...details.flatMap((detail) => listOf(detail.links)).map((link) => objectOf(link).url),
    ].flatMap((link) => textOf(link) ?? []),
    rpcCode: typeof error.code === 'number' && error.code < 0 ? error.code : undefined,
  };
}
