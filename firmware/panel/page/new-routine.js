// The form that adds a routine. The board checks it, and its refusal is shown.

import { choiceControl, labelled } from "../common/controls.js";
import { button, fill, make } from "../common/dom.js";
import { outcomeView } from "../common/outcomes.js";
import { words } from "../common/words.js";
import { entryControl, menuControl, objectControl } from "./fields.js";
import { once } from "./forms.js";
import { COMPARISONS, DAYS } from "./routines.js";

const textControl = (example, required) => entryControl({ type: "string", example }, required);

function timeControl() {
  const node = make("input.entry", { type: "time", required: true });
  return { node, get: () => node.value };
}

function daysControl() {
  const toggle = ({ target }) =>
    Object.assign(target, { ariaPressed: target.ariaPressed !== "true" });
  const buttons = Object.keys(DAYS).map((day) =>
    button(words(day), toggle, { value: day, ariaPressed: false }),
  );
  const get = () => {
    const days = buttons.filter((each) => each.ariaPressed === "true").map((each) => each.value);
    return days.length ? days : undefined;
  };
  return { node: make("div.choice", { role: "group" }, ...buttons), get };
}

// Labelled controls for some of a routine's keys. Each row is [key, label, control, hint].
function keysControl(...rows) {
  const node = make(
    "div.fields",
    {},
    ...rows.map(([, label, control, hint]) => labelled(label, hint, control)),
  );
  return {
    node,
    get: () => Object.fromEntries(rows.map(([key, , control]) => [key, control.get()])),
  };
}

// A choice, and below it whatever `build(choice)` makes to go with it.
function branchControl(label, chooser, build) {
  const slot = make("div.fields");
  let [chosen, branch] = [];
  const node = make("div.fields", { role: "group" }, labelled(label, "", chooser), slot);
  const rebuild = () => {
    if (chooser.get() === chosen) return;
    chosen = chooser.get();
    branch = chosen && build(chosen);
    fill(slot, branch?.node);
  };
  chooser.node.onchange = chooser.node.onclick = rebuild;
  rebuild();
  return { node, get: () => branch?.get() };
}

function comparisonControl({ subject, states, unit }) {
  const sign = menuControl(Object.keys(COMPARISONS), true, (each) => COMPARISONS[each]);
  const value = states
    ? menuControl([false, true], true, (flag) => `is ${states[+flag]}`)
    : entryControl({ type: "number", example: unit }, true);
  sign.set(states ? "==" : "<");
  [sign.node.ariaLabel, value.node.ariaLabel] = ["Comparison", "Value"];
  const node = make("div.row.even", {}, !states && sign.node, value.node);
  return { node, get: () => `${subject} ${sign.get()} ${value.get()}` };
}

function conditionControl(label, parts, required) {
  const subjects = parts.flatMap(({ id, states, unit, fields = {} }) => [
    { subject: id, states, unit },
    ...Object.keys(fields).map((name) => ({ subject: `${id}.${name}`, unit: fields[name] })),
  ]);
  return branchControl(
    label,
    menuControl(subjects, required, ({ subject }) => words(subject)),
    comparisonControl,
  );
}

function triggerControl(parts) {
  const kinds = {
    "At a time": () =>
      keysControl(
        ["at", "Time", timeControl(), "By the board's clock"],
        ["days", "Days", daysControl(), "None means every day"],
      ),
    Every: () => keysControl(["every", "Interval", textControl("such as 6h", true)]),
    When: () =>
      keysControl(
        ["when", "", conditionControl("Reading", parts, true)],
        ["for", "For at least", textControl("such as 1m")],
      ),
  };
  const chooser = choiceControl(Object.keys(kinds), { required: true });
  chooser.set("At a time");
  return branchControl("Start", chooser, (kind) => kinds[kind]());
}

function actionControl(parts) {
  const ends = {
    "A time": timeControl,
    "A reading": () => conditionControl("End reading", parts, true),
  };
  const outputs = menuControl(
    parts.filter((part) => part.setter),
    false,
    ({ id }) => words(id),
  );
  return branchControl("Output to set", outputs, ({ id, setter }) => {
    const until = branchControl("Hold until", choiceControl(Object.keys(ends), {}), (end) =>
      keysControl(["until", end === "A time" ? "End time" : "", ends[end]()]),
    );
    const to = objectControl(setter.inputSchema);
    to.set({ on: true });
    return {
      node: make("div.fields", {}, to.node, until.node),
      get: () => ({ set: id, to: to.get(), ...until.get() }),
    };
  });
}

// `add(values)` calls self.routines.set, which would replace a routine for which `isTaken(name)`.
export function newRoutineView(parts, add, isTaken) {
  const outcome = outcomeView();
  const form = make("form", { ariaLabel: "Add a routine" });
  const node = make("details.card", {}, make("summary", {}, "Add a routine"), form);
  let groups;

  function reset() {
    groups = [
      keysControl(["name", "Name", textControl("such as water", true)]),
      triggerControl(parts),
      keysControl(["only_if", "", conditionControl("Only if", parts)]),
      actionControl(parts),
      keysControl(
        ["notify", "Alert to send", textControl()],
        ["cooldown", "At most once in", textControl("such as 6h")],
      ),
    ];
    fill(
      form,
      ...groups.map((group) => group.node),
      make("div", {}, make("button.primary", {}, "Add")),
      outcome.node,
    );
  }

  form.onsubmit = once(async () => {
    const values = Object.assign({}, ...groups.map((group) => group.get()));
    values.name = values.name.trim().toLowerCase().replace(/\s+/g, "_");
    if (isTaken(values.name)) return outcome.show(["A routine has that name already."], true);
    if (!(await outcome.follow(add(values)))) return;
    node.open = false;
    reset();
  });
  form.oninput = outcome.clear;
  reset();
  return { node };
}
