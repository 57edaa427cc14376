import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { AppError, errorCode, messageOf } from './errors.ts';

// What the two versions of HTTP have in common. HTTPS uses one HTTP/2 connection, which is replaced after a time-out, a
// GOAWAY or a quiet spell. HTTP/1.1 is for loopback, for a proxy, and for a server without HTTP/2.

const CERTIFICATE_FAULT = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_SSL|ERR_TLS/;
const CHECK_NETWORK = 'Check the network, HTTPS_PROXY and the address, then run it again.';
const FIXES = {
  connection: CHECK_NETWORK,
  /** The server says that it never began on the request. */
  refused: CHECK_NETWORK,
  timeout: 'Run it again, or allow longer with --timeout.',
  certificate:
    "Check this machine's clock. Behind a proxy that inspects TLS, set NODE_EXTRA_CA_CERTS to its certificate file.",
};

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
  /** Called just before the first byte leaves. Until then the server cannot have seen the request. */
  onSend?: () => void;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Fails, rather than ends, if the response breaks off. */
  body: Readable;
}

/** The kept-alive connections to one origin. */
export interface Transport {
  post(request: HttpRequest): Promise<HttpResponse>;
  close(): Promise<void>;
}

/** The exchange broke off. The server gave no answer, or only a part of one. */
export class NetworkError extends AppError {
  readonly reason: keyof typeof FIXES;

  constructor(reason: NetworkError['reason'], message: string, cause?: unknown) {
    super(reason === 'certificate' ? 'setup' : 'temporary', message, FIXES[reason], cause);
    this.reason = reason;
  }
}

export function brokenExchange(error: unknown, url: URL): AppError {
  if (error instanceof AppError) return error;
  return CERTIFICATE_FAULT.test(errorCode(error) ?? '')
    ? new NetworkError('certificate', `No trusted TLS connection to ${url.host}: ${messageOf(error)}.`, error)
    : new NetworkError('connection', `The connection to ${url.host} failed: ${messageOf(error)}.`, error);
}
