import { MINUTE_MS } from '../../base/time.ts';
import { mayBeQuick } from '../../sync/pace.ts';
import type { ChatContext } from '../context.ts';
import type { Marking } from './marking.ts';
import type { Unread } from './unread.ts';

/** Polls are under a minute apart, so the first one after this long checks within two. */
const CHECK_AFTER_MS = MINUTE_MS;
/** Checks draw on the share of quick polls. Once it is spent, a check of several requests waits longer. */
const WAIT_PER_REQUEST_MS = 2 * MINUTE_MS;
const SURVEY_AGAIN_MS = 15 * MINUTE_MS;
const AWAY_AFTER_MS = 3 * MINUTE_MS;

/** Decides when to ask what has been read on other devices. That takes requests, so it waits for someone to be here. */
export class Upkeep {
  readonly #chat: ChatContext;
  readonly #unread: Unread;
  readonly #marking: Marking;
  #keyMs: number;
  #surveyedMs = Number.NEGATIVE_INFINITY;
  #checkedMs = Number.NEGATIVE_INFINITY;
  #cost = 1;
  #isSurveyAsked = false;
  #isChecking = false;

  constructor(chat: ChatContext, unread: Unread, marking: Marking) {
    this.#chat = chat;
    this.#unread = unread;
    this.#marking = marking;
    this.#keyMs = chat.clock.now();
  }

  get isAway(): boolean {
    return this.#ageOf(this.#keyMs) >= AWAY_AFTER_MS;
  }

  noteKey(): void {
    this.#keyMs = this.#chat.clock.now();
  }

  /** For the next poll. */
  askForSurvey(): void {
    this.#isSurveyAsked = true;
  }

  async survey(onSearched?: () => void): Promise<void> {
    this.#isSurveyAsked = false;
    this.#surveyedMs = this.#chat.clock.now();
    this.#checkedMs = this.#surveyedMs;
    await this.#unread.refresh(onSearched);
  }

  async afterPoll(): Promise<void> {
    if (this.isAway || this.#marking.isBusy) return;
    const isUnfinished = this.#unread.whyIncomplete && this.#ageOf(this.#surveyedMs) >= SURVEY_AGAIN_MS;
    if (this.#isSurveyAsked || isUnfinished) await this.survey();
    else if (this.#mayCheck(CHECK_AFTER_MS)) await this.#check();
  }

  async onReturn(): Promise<void> {
    if (this.#mayCheck(this.#isFree ? 0 : CHECK_AFTER_MS)) await this.#check();
  }

  get #isFree(): boolean {
    return mayBeQuick(this.#chat.ledger);
  }

  #mayCheck(afterMs: number): boolean {
    if (this.#isChecking || this.#marking.isBusy || this.#chat.ledger.pausedMs > 0) return false;
    const extraMs = this.#isFree ? 0 : (this.#cost - 1) * WAIT_PER_REQUEST_MS;
    return this.#ageOf(this.#checkedMs) >= afterMs + extraMs;
  }

  /** A clock that has gone back must not hold everything up. */
  #ageOf(ms: number): number {
    return Math.abs(this.#chat.clock.now() - ms);
  }

  async #check(): Promise<void> {
    const { begun } = this.#marking;
    this.#checkedMs = this.#chat.clock.now();
    this.#isChecking = true;
    try {
      // While a marking goes on, a mark can be further forward than it will stay.
      this.#cost = await this.#unread.check(() => this.#marking.begun === begun);
      this.#chat.ledger.noteQuick(this.#cost);
    } finally {
      this.#isChecking = false;
    }
  }
}
