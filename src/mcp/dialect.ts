import { type JsonObject, textOf } from '../base/json.ts';
import { VERSION } from '../base/version.ts';

export const REVISION = '2026-07-28';

const META = {
  'io.modelcontextprotocol/protocolVersion': REVISION,
  'io.modelcontextprotocol/clientInfo': { name: 'chatmcp', version: VERSION },
  'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
};

/** `current` is REVISION. `plain` is bare JSON-RPC, as Google's own pages show it, and cannot carry approvals. */
export type Dialect = 'current' | 'plain';

export interface Envelope {
  method: string;
  params: JsonObject;
  headers: Record<string, string>;
}

export function envelope(
  dialect: Dialect,
  method: string,
  params: JsonObject,
  paramHeaders: Record<string, string> = {},
): Envelope {
  if (dialect === 'plain') return { method, params, headers: {} };
  const name = textOf(params.name);
  return {
    method,
    params: { ...params, _meta: META },
    headers: {
      'mcp-protocol-version': REVISION,
      'mcp-method': method,
      ...(name && { 'mcp-name': name }),
      ...paramHeaders,
    },
  };
}
