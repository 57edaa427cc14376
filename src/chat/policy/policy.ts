import { AppError } from '../../base/errors.ts';
import { conversationIdOf } from '../../model/links.ts';
import type { Message } from '../../model/records.ts';
import type { ToolCall, ToolResult } from '../../model/tools.ts';
import { type Access, accessOf } from './calls.ts';
import { readableMessage, readableResult } from './results.ts';

/** As config.toml spells them. A list that is absent means anywhere. */
export interface Rules {
  read_only?: boolean;
  read?: string[];
  write?: string[];
}

const FIX = '`chatmcp config` shows the policy. Changing it is up to the person who set it.';

/** Where chatmcp may read and write. The guard applies it to every call; other callers only ask ahead, to fail early. */
export class Policy {
  readonly rules: Rules;
  readonly #lists: Record<Access['kind'], Set<string> | undefined>;

  constructor(rules: Rules) {
    this.rules = rules;
    this.#lists = { read: rules.read && new Set(rules.read), write: rules.write && new Set(rules.write) };
  }

  /** For a conversation, or anything in one. */
  readonly mayRead = (id: string): boolean => this.#lists.read?.has(conversationIdOf(id)) ?? true;

  refusal(what: string): AppError {
    return new AppError('policy', `The policy does not allow ${what}.`, FIX);
  }

  /** With no IDs, it checks only that such access is possible somewhere. */
  check(kind: Access['kind'], ...ids: string[]): void {
    const list = this.#lists[kind];
    if (kind === 'write' && (this.rules.read_only || list?.size === 0)) throw this.refusal('writing: it is read-only');
    const barred = list && ids.map(conversationIdOf).find((id) => !list.has(id));
    if (barred) throw this.refusal(`${kind === 'read' ? 'reading' : 'writing to'} ${barred}`);
  }

  checkCall(call: ToolCall): void {
    const access = accessOf(call);
    if (typeof access === 'string') throw this.refusal(access);
    this.check(access.kind, ...access.ids);
  }

  readableResult(call: ToolCall, result: ToolResult, isRaw = false): ToolResult {
    return this.rules.read ? readableResult(call, result, this.mayRead, isRaw) : result;
  }

  readableMessage(message: Message): Message {
    return this.rules.read ? readableMessage(message, this.mayRead) : message;
  }
}

/** Allows only what all the rules do. Undefined if they limit nothing. */
export function policyOf(all: Rules[]): Policy | undefined {
  function common(kind: Access['kind']): string[] | undefined {
    const [first, ...others] = all.flatMap((rules) => (rules[kind] ? [new Set(rules[kind])] : []));
    return first && [...first].filter((id) => others.every((list) => list.has(id)));
  }
  const rules = { read_only: all.some((one) => one.read_only), read: common('read'), write: common('write') };
  return rules.read_only || rules.read || rules.write ? new Policy(rules) : undefined;
}
