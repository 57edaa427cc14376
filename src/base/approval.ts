export interface Choice {
  value: unknown;
  label: string;
}

export interface Question {
  /** Markdown. */
  message?: string;
  title?: string;
  choices: Choice[];
}

/** Gets a person's choice, or rejects where no person gives one. */
export type Approver = (question: Question, signal: AbortSignal) => Promise<Choice>;
