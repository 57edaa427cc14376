import type { AutocompleteItem, AutocompleteProvider } from '@earendil-works/pi-tui';
import { safeLine } from '../base/safe-text.ts';
import { startsWordOf } from '../base/text.ts';
import type { Place } from '../model/links.ts';
import { memberOf } from '../model/records.ts';
import { collect } from '../paging/paginate.ts';
import type { Scene } from './view.ts';

const MOST_MEMBERS = 300;
/** A space can hide its members, and each letter typed must not ask again. */
const RETRY_AFTER_MS = 10_000;
const TYPED = /(?<=^|[\s(])@([^\s@]*)$/;

/** Completes the members of a conversation after an @. Each list is fetched once, at the first @. */
export class MentionCompleter {
  readonly #scene: Scene;
  readonly #members = new Map<string, Promise<AutocompleteItem[]>>();

  readonly #loading = new Set<string>();

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  isAwaited({ place, text }: { place: Place; text: string }): boolean {
    return this.#loading.has(place.conversationId) && TYPED.test(text);
  }

  /** Only someone who was picked from the list is mentioned, and so notified. Any other @ is plain text. */
  providerFor({ place, mentions }: { place: Place; mentions: Map<string, string> }): AutocompleteProvider {
    return {
      getSuggestions: async (lines, row, column) => {
        const [prefix, part = ''] = TYPED.exec(lines[row]?.slice(0, column) ?? '') ?? [];
        if (!prefix) return null;
        const members = await this.#membersOf(place.conversationId);
        const items = members.filter(
          ({ label, description = '' }) => !part || startsWordOf(label, part) || description.startsWith(part),
        );
        return items.length > 0 ? { items, prefix } : null;
      },
      applyCompletion(lines, row, column, { value, label }) {
        const text = lines[row] ?? '';
        const before = `${text.slice(0, column).replace(TYPED, '')}@${label} `;
        mentions.set(`@${label}`, value);
        return { lines: lines.with(row, before + text.slice(column)), cursorLine: row, cursorCol: before.length };
      },
    };
  }

  #membersOf(conversationId: string): Promise<AutocompleteItem[]> {
    const known = this.#members.get(conversationId);
    if (known) return known;
    const members = collect(this.#scene.client.members(conversationId, { limit: MOST_MEMBERS })).then(({ records }) => {
      const people = records.filter(({ isGroup }) => !isGroup).map(memberOf);
      return people.flatMap(({ userId, displayName, email }) => {
        // Two of one name have to differ in the text too.
        const isOnly = people.filter((other) => other.displayName === displayName).length === 1;
        const [value, label] = [userId ?? email, (isOnly && displayName) || email];
        return value && label ? { value, label: safeLine(label), description: safeLine(email ?? '') } : [];
      });
    });
    this.#scene.background(members);
    this.#loading.add(conversationId);
    const orNone = members
      .catch(() => {
        setTimeout(() => this.#members.delete(conversationId), RETRY_AFTER_MS).unref();
        return [];
      })
      .finally(() => this.#loading.delete(conversationId));
    this.#members.set(conversationId, orNone);
    return orNone;
  }
}
