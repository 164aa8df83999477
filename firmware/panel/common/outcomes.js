// The message under a control that says what came of it, and that goes when it may be untrue.

import { fill, make } from "./dom.js";
import { Silence, textOf } from "./replies.js";
import { plainError } from "./words.js";

const READING_MS = 6000; // to read a message in
const REFUSAL_MS = 30e3; // since time alone lifts some guards

const showing = new Set();

// Call it after each read of a subject. When its `situation` changes, as it does with an output or
// a switch, so may the grounds for any message.
export function reviewOutcomes(subject, situation) {
  const text = JSON.stringify(situation);
  for (const { seen, until, clear } of showing) {
    seen[subject] ??= text;
    if (seen[subject] !== text || Date.now() > until) clear();
  }
}

export function outcomeView() {
  const node = make("div.outcome", { role: "status" });
  let message;

  function clear() {
    showing.delete(message);
    fill(node);
  }

  function show(children, isBad, lifetime = Infinity) {
    clear();
    node.classList.toggle("bad", isBad);
    fill(node, ...children);
    message = { clear, seen: {}, until: Date.now() + lifetime };
    showing.add(message);
  }

  // Awaits a call and shows any failure. Returns its result if it has one.
  async function follow(call) {
    clear();
    try {
      const result = await call;
      if (result.note) show([result.note], false, REFUSAL_MS);
      else if (result.isError) show([plainError(textOf(result))], true, REFUSAL_MS);
      else return result;
    } catch (error) {
      if (!(error instanceof Silence)) show([plainError(error.message)], true, REFUSAL_MS);
      else if (error.wasSent)
        show([`${error.message}, so this may not have happened.`], true, READING_MS);
      else show([`${error.message}, so this was not sent.`], true, READING_MS);
    }
  }

  return { node, clear, show, follow };
}
