import { byTimeThenId, type Message, timeOf, type User } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';
import { isSamePerson } from '../names/same-person.ts';

export interface Asked {
  question: Message;
  conversationId: string;
  /** In a direct message, an answer need not be in the question's thread or quote it. */
  isDirect: boolean;
  /** By address or ID. Undefined for anyone. */
  people: string[] | undefined;
  choices: string[];
  choiceOf(message: Message): string | undefined;
}

/** Only people have addresses. A sender who is not shown to be a person could be an app. */
const isPerson = ({ userType, email }: User): boolean => userType === 'HUMAN' || (userType !== 'APP' && Boolean(email));

/** Picks the answers to one question out of its conversation's messages, which have to come oldest first. */
export class Answers {
  readonly #chat: ChatContext;
  readonly #asked: Asked;
  #myId: string | undefined;
  /** The first of the user's later messages there. Nothing marks a question, so any that is no choice may be one. */
  #nextQuestion: Message | undefined;

  constructor(chat: ChatContext, asked: Asked) {
    this.#chat = chat;
    this.#asked = asked;
    this.#myId = asked.question.sender?.userId;
  }

  async among(messages: Message[]): Promise<Message[]> {
    const { question, choiceOf } = this.#asked;
    this.#chat.directory.book.noteMessages(messages);
    this.#myId ??= messages.find(({ messageId }) => messageId === question.messageId)?.sender?.userId;
    const later = messages.filter((one) => one.messageId !== question.messageId && timeOf(one) >= timeOf(question));

    const own = later.filter((one) => this.#isMine(one) && this.#isBeside(one) && byTimeThenId(one, question) > 0);
    const questions = own.filter((message) => choiceOf(message) === undefined);
    this.#nextQuestion = questions.concat(this.#nextQuestion ?? []).sort(byTimeThenId)[0];

    for (const message of later) if (await this.#settles(message)) return [message];
    return [];
  }

  #isMine({ sender }: Message): boolean {
    return sender?.userId === this.#myId || this.#chat.directory.book.isMe(sender);
  }

  #isBeside({ threadId }: Message): boolean {
    return this.#asked.isDirect || (Boolean(threadId) && threadId === this.#asked.question.threadId);
  }

  async #isFromSomeoneAsked(message: Message): Promise<boolean> {
    const { people, conversationId } = this.#asked;
    const { sender } = message;
    if (!this.#myId || !sender?.userId || !isPerson(sender) || this.#isMine(message)) return false;
    for (const person of people ?? []) {
      if (await isSamePerson(this.#chat, conversationId, [person, sender.userId])) return true;
    }
    return people === undefined;
  }

  /** Says why, if a message from someone who was asked comes close and does not count. */
  async #settles(message: Message): Promise<boolean> {
    const { question, choices, choiceOf } = this.#asked;
    const quote = message.quotedMessageMetadata;
    const isToQuestion = quote ? quote.messageId === question.messageId : this.#isBeside(message);
    if (!isToQuestion || !(await this.#isFromSomeoneAsked(message))) return false;

    const { notify, directory } = this.#chat;
    const name = directory.book.person(message.sender?.userId ?? '') ?? 'Someone';
    if (choiceOf(message) === undefined) {
      notify(`${name} has written something that is none of the choices (${choices.join(', ')}). Still waiting.`);
      return false;
    }
    if (!quote && this.#nextQuestion && timeOf(this.#nextQuestion) <= timeOf(message)) {
      notify(`${name} may have answered a later message of yours. Still waiting, for an answer that quotes this one.`);
      return false;
    }
    return true;
  }
}
