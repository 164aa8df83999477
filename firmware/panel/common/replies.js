// What can come of a request.

// The board answered, and said no.
export class Refusal extends Error {}

// The board did not answer. A request that was sent may still have run.
export class Silence extends Error {
  constructor(details) {
    super("The board did not answer");
    Object.assign(this, details); // wasSent, isTimeout
  }
}

export const textOf = (result) => result.content.map((block) => block.text ?? "").join(" ");

// The data in a tool's result.
export function dataOf(result) {
  if (result.isError) throw new Refusal(textOf(result));
  return result.structuredContent ?? JSON.parse(textOf(result));
}
