// Controls that stand for a value. Each is {node, get, set}, and may have a node to go `beside` its
// label and say when it `isInUse`. With `commit`, it reports a person's change at once.

import { button, make } from "./dom.js";
import { capital, valueText, words } from "./words.js";

const CHANNELS = ["red", "green", "blue"];

export const isColour = (schema) =>
  CHANNELS.every((name) => schema.properties?.[name]?.maximum === 255);
export const hex = (colour) =>
  `#${CHANNELS.map((name) => colour[name].toString(16).padStart(2, 0)).join("")}`;

export const stateText = (value) =>
  typeof value === "string" ? words(value) : value ? "On" : "Off";
const answerText = (value) =>
  typeof value === "boolean" ? capital(valueText(value)) : String(value);

export function choiceControl(
  choices,
  { required, commit, text = commit ? stateText : answerText },
) {
  let chosen;

  function set(value) {
    chosen = value;
    for (const [index, each] of buttons.entries()) each.ariaPressed = choices[index] === value;
  }

  // With `commit`, a button shows as pressed only once the board says so.
  const pick = commit ?? ((value) => set(required || chosen !== value ? value : undefined));
  const buttons = choices.map((value) => button(text(value), () => pick(value), { value }));
  set();
  return { node: make("div.choice", { role: "group" }, ...buttons), get: () => chosen, set };
}

export function colourControl(commit) {
  const node = make("input", { type: "color" });
  const channel = (name, index) => [name, parseInt(node.value.substr(1 + 2 * index, 2), 16)];
  const get = () => Object.fromEntries(CHANNELS.map(channel));
  let isPicking = false;
  node.onclick = node.oninput = () => {
    isPicking = true;
  };
  node.onchange = () => {
    isPicking = false;
    commit(get());
  };
  // No event says that a picker was dismissed, so it counts as open while it has the focus.
  const isInUse = () => isPicking && document.activeElement === node;
  return { node, get, set: (colour) => Object.assign(node, { value: hex(colour) }), isInUse };
}

export function labelled(text, hint, { node, beside }, ...after) {
  node.ariaLabel = text;
  const label = text && make("span", {}, text, hint && make("small", {}, hint));
  return make("div.field", {}, label, beside, make("div.row", {}, node, ...after));
}
