import { CHAT_TYPES, type Conversation, isDirect } from '../../model/records.ts';
import { collect } from '../../paging/paginate.ts';
import { SEARCH_PAGE, searchAll } from '../../service/search.ts';
import type { ChatContext } from '../context.ts';
import { MOST_MEMBER_LISTS } from '../directory/members.ts';

/** The rows of conversations that a tall terminal shows. */
const TALLEST_LIST = 50;

/** Finds who is in the direct messages and group chats, which have no names of their own. */
export class ChatNames {
  readonly #chat: ChatContext;

  constructor(chat: ChatContext) {
    this.#chat = chat;
  }

  /** The names and addresses of the others in one, as far as they are known. Its label has only the first few. */
  peopleIn(conversationId: string): string[] {
    return this.#chat.directory.book.othersIn(conversationId);
  }

  /** One search names those that were active lately, where their member lists would take a request each. */
  async findLatest(conversations: Conversation[]): Promise<void> {
    const { book, members } = this.#chat.directory;
    const isBlank = ({ conversationId: id }: Conversation): boolean =>
      members.isUnnamed(id) && !book.conversation(id).participants;
    // For one chat, its member list is as cheap.
    if (conversations.slice(0, TALLEST_LIST).filter(isBlank).length < 2) return;
    const parameters = { conversationTypes: CHAT_TYPES };
    book.noteMessages((await collect(searchAll(this.#chat, parameters, {}, { limit: SEARCH_PAGE }))).records);
  }

  /** For a search by name: asks for the member lists that are lacking, those of direct messages first. They are cached. */
  async findAll(conversations: Conversation[]): Promise<void> {
    const { book, members } = this.#chat.directory;
    const lacking = conversations
      .filter(({ conversationId: id }) => members.isUnnamed(id) && !book.conversation(id).isWhole)
      .sort((a, b) => Number(isDirect(b)) - Number(isDirect(a)));
    const ids = lacking.slice(0, MOST_MEMBER_LISTS).map(({ conversationId }) => conversationId);
    await this.#chat.source.learnPeople(this.#chat, ids);
  }
}
