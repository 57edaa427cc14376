import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { AppError, errorCode, messageOf } from '../base/errors.ts';

/** The loopback address to which the browser is sent after consent. */
export interface Redirect {
  uri: string;
  state: string;
  /** The query of the first redirect that belongs to this sign-in. */
  arrival: Promise<URLSearchParams>;
  /** Takes a redirected address from elsewhere. False if it is not this sign-in's. */
  offer(address: string): boolean;
  close(): void;
}

export async function listenForRedirect(port: number): Promise<Redirect> {
  const state = randomBytes(24).toString('base64url');
  let arrive: (query: URLSearchParams) => void;
  const arrival = new Promise<URLSearchParams>((resolve) => {
    arrive = resolve;
  });

  function ownQuery(address: string): URLSearchParams | undefined {
    const query = new URLSearchParams(/\?([^#\s'">]*)/.exec(address)?.[1]);
    return query.get('state') === state && (query.get('code') || query.get('error')) ? query : undefined;
  }

  const server = createServer((request, response) => {
    const query = ownQuery(request.url ?? '');
    response.writeHead(query ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
    response.end(
      query
        ? 'You can close this tab and go back to the terminal.\n'
        : 'This is not the sign-in that chatmcp is waiting for.\n',
    );
    if (query) response.once('close', () => arrive(query));
  });
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    const cause = errorCode(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new AppError('usage', `Cannot listen on port ${port}: ${cause}.`, 'Choose another --port, or leave it out.');
  }

  return {
    uri: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    state,
    arrival,
    offer(address) {
      const query = ownQuery(address);
      if (query) arrive(query);
      return Boolean(query);
    },
    close() {
      server.close().closeAllConnections();
    },
  };
}
