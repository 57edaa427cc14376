import type { Approver, Choice, Question } from '../base/approval.ts';
import { AppError } from '../base/errors.ts';
import { type JsonObject, listOf, objectOf, textOf } from '../base/json.ts';

export interface Answers {
  inputResponses: JsonObject;
  refused: boolean;
}

function choicesOf(field: JsonObject): Choice[] {
  if (field.type === 'boolean') {
    return [
      { value: true, label: 'Yes' },
      { value: false, label: 'No' },
    ];
  }
  const labels = listOf(field.enumNames);
  return [
    ...listOf(field.enum).map((value, index) => ({ const: value, title: labels[index] })),
    ...listOf(field.oneOf).map(objectOf),
  ].map((option) => ({ value: option.const, label: textOf(option.title) ?? String(option.const) }));
}

function questionsOf(request: JsonObject): [field: string, question: Question][] {
  const params = objectOf(request.params);
  const fields = Object.entries(objectOf(objectOf(params.requestedSchema).properties));
  const questions = fields.map(([name, field], index): [string, Question] => [
    name,
    {
      message: index === 0 ? textOf(params.message) : undefined,
      title: textOf(objectOf(field).title),
      choices: choicesOf(objectOf(field)),
    },
  ]);
  const isAnswerable = questions.length > 0 && questions.every(([, { choices }]) => choices.length > 0);
  if (request.method === 'elicitation/create' && isAnswerable) return questions;
  throw new AppError(
    'approval',
    'The service asks for an approval in a form that chatmcp cannot show.',
    'Do this once in another MCP client, and pick an "always" choice if one is offered.',
  );
}

/** Puts the service's questions to the person. Nothing is remembered: "always" is the service's to keep. */
export async function answer(inputRequests: JsonObject, approver: Approver, signal: AbortSignal): Promise<Answers> {
  const answers: Answers = { inputResponses: {}, refused: false };
  for (const [key, request] of Object.entries(inputRequests)) {
    const content: JsonObject = {};
    for (const [field, question] of questionsOf(objectOf(request))) {
      const { value } = await approver(question, signal);
      content[field] = value;
      answers.refused ||= value === false || /^DENY/.test(String(value));
    }
    answers.inputResponses[key] = { action: 'accept', content };
  }
  return answers;
}
