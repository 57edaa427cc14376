import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import {
  acceptedContent,
  type CallToolResult,
  type InputRequiredResult,
  inputRequired,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Approver, Choice, Question } from '../base/approval.ts';
import { AppError } from '../base/errors.ts';
import { abortable, childOf, DONE } from '../base/system.ts';
import { MINUTE_MS } from '../base/time.ts';
import { failedResult } from './answer.ts';

// The protocol asks the host's user by ending the request, and the host sends it again with the answer. The work waits
// in between. Were it begun anew, one "allow once" would have to serve for several of Google's requests.

/** How long a person may take to answer. */
export const APPROVAL_WAIT_MS = 10 * MINUTE_MS;
const FIELD = 'approval_choice';

type Work = (approver: Approver, signal: AbortSignal) => Promise<CallToolResult>;

interface Asking {
  question: Question;
  resolve(choice: Choice): void;
  reject(error: AppError): void;
}

const refused = (message: string, fix: string): AppError => new AppError('approval', message, fix);

function formOf({ message, title, choices }: Question): ReturnType<typeof inputRequired.elicit> {
  const field = {
    type: 'string' as const,
    title,
    enum: choices.map(({ value }) => String(value)),
    enumNames: choices.map(({ label }) => label),
  };
  return inputRequired.elicit({
    message: ['Google Chat asks for your approval.', message].filter(Boolean).join('\n\n'),
    requestedSchema: { type: 'object', properties: { [FIELD]: field }, required: [FIELD] },
  });
}

/** One call of a tool, over as many requests as its approvals take. The client asks for one at a time. */
class Call {
  readonly stop: AbortController;
  readonly result: Promise<CallToolResult>;
  /** The tool and its arguments, which every request has to repeat. */
  readonly subject: string;
  asking: Asking | undefined;
  readonly #events = new EventEmitter();

  constructor(subject: string, work: Work, canAsk: boolean, signal: AbortSignal) {
    this.subject = subject;
    this.stop = childOf(signal);
    const approver: Approver = (question, signal) => (canAsk ? abortable(this.#ask(question), signal) : nobodyToAsk());
    this.result = work(approver, this.stop.signal).finally(() => this.stop.abort(DONE));
  }

  /** The result, unless a question comes first. */
  async next(): Promise<CallToolResult | undefined> {
    if (this.asking) return undefined;
    return Promise.race([this.result, once(this.#events, 'question').then(() => undefined)]);
  }

  /** Anything but one of the choices is a refusal. */
  answer(value: unknown): void {
    const { asking } = this;
    this.asking = undefined;
    const choice = asking?.question.choices.find((one) => String(one.value) === value);
    if (choice) asking?.resolve(choice);
    else asking?.reject(refused('The approval was not given, so nothing was done.', 'Do not try again unasked.'));
  }

  #ask(question: Question): Promise<Choice> {
    return new Promise((resolve, reject) => {
      this.asking = { question, resolve, reject };
      this.#events.emit('question');
    });
  }
}

async function nobodyToAsk(): Promise<never> {
  throw refused(
    "Google asks for the user's approval, and this host cannot show the question. Nothing was done.",
    'Ask the user to do this once with chatmcp in a terminal, and to pick an "always" choice if one is offered.',
  );
}

/** The calls that are under way. */
export class Calls {
  readonly #signal: AbortSignal;
  readonly #running = new Set<Call>();
  /** Those that wait for an answer, by the random state that the host has to send back. */
  readonly #waiting = new Map<string, Call>();

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  /** Begins the work, or goes on with it if the request brings an answer. */
  async handle(
    subject: string,
    work: Work,
    { mcpReq: request }: ServerContext,
    canAsk: boolean,
  ): Promise<CallToolResult | InputRequiredResult> {
    const state = request.requestState<string>();
    const call = state === undefined ? this.#begin(subject, work, canAsk) : this.#waiting.get(state);
    if (call?.subject !== subject)
      return failedResult(refused('That approval has expired, or is for another call.', 'Make the call again.'));
    const cancel = (): void => call.stop.abort(new AppError('interrupted', 'Cancelled.', ''));
    if (request.signal.aborted) cancel();
    request.signal.addEventListener('abort', cancel, { once: true });
    if (state !== undefined) {
      this.#waiting.delete(state);
      call.answer(acceptedContent(request.inputResponses, FIELD)?.[FIELD]);
    }
    return (await call.next()) ?? this.#pause(call);
  }

  /** Resolves once all have ended. */
  async settled(): Promise<void> {
    await Promise.all([...this.#running].map(({ result }) => result));
  }

  #begin(subject: string, work: Work, canAsk: boolean): Call {
    const call = new Call(subject, work, canAsk, this.#signal);
    this.#running.add(call);
    call.result.then(() => this.#running.delete(call));
    return call;
  }

  #pause(call: Call): InputRequiredResult {
    const requestState = randomUUID();
    this.#waiting.set(requestState, call);
    const timer = setTimeout(() => {
      if (this.#waiting.has(requestState)) call.stop.abort(refused('The approval got no answer.', ''));
    }, APPROVAL_WAIT_MS);
    call.result.then(() => {
      clearTimeout(timer);
      this.#waiting.delete(requestState);
    });
    return inputRequired({ inputRequests: { [FIELD]: formOf((call.asking as Asking).question) }, requestState });
  }
}
