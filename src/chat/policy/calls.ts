import { isObject, type JsonObject } from '../../base/json.ts';
import { KNOWN_TOOLS, type ToolCall } from '../../model/tools.ts';

/** What a call does, and in which conversations and threads. */
export interface Access {
  kind: 'read' | 'write';
  ids: string[];
}

const PLACE_FIELD = /(?:^|\.)(conversation|thread)Id(s?)$/;
/** The service might read another spelling, such as `spaces/A/../B`, as another place than we do. */
const PLACE_FORMS: Record<string, RegExp> = {
  conversation: /^spaces\/[\w-]+$/,
  thread: /^spaces\/[\w-]+\/threads\/[\w-]+$/,
};

/** Each argument under its dotted path. A dot in a name is escaped, so that it matches no known path. */
function argumentsIn(args: JsonObject, prefix = ''): [path: string, value: unknown][] {
  return Object.entries(args).flatMap(([name, value]): [string, unknown][] => {
    const path = prefix + name.replaceAll('.', '\\.');
    return path === 'searchParameters' && isObject(value) ? argumentsIn(value, `${path}.`) : [[path, value]];
  });
}

/** For a call that cannot be judged, it returns what is unknown about it. */
export function accessOf({ name, arguments: args }: ToolCall): Access | string {
  const tool = KNOWN_TOOLS.get(name);
  if (!tool) return `a tool that chatmcp does not know: ${name}`;
  const ids: string[] = [];
  for (const [path, value] of argumentsIn(args)) {
    if (!tool.sends.includes(path)) return `an argument that chatmcp does not know: ${path}`;
    const [, kind = '', plural] = PLACE_FIELD.exec(path) ?? [];
    const form = PLACE_FORMS[kind];
    for (const item of Array.isArray(value) && (plural || !form) ? value : [value]) {
      const isPlain = form ? typeof item === 'string' && form.test(item) : !item || typeof item !== 'object';
      if (!isPlain) return `a value that chatmcp does not know, in ${path}`;
      if (form) ids.push(item);
    }
  }
  if (ids.length === 0 && !name.startsWith('search_')) return `${name} with no conversation or thread`;
  return { kind: tool.effect === 'read' ? 'read' : 'write', ids };
}
