// The routines, each in plain words, with its last and next run.

import { $, button, keptList, make, say } from "../common/dom.js";
import { outcomeView } from "../common/outcomes.js";
import {
  capital,
  listText,
  plainError,
  quantity,
  settingText,
  spaced,
  timeText,
  words,
} from "../common/words.js";
import { once } from "./forms.js";
import { ask } from "./questions.js";

export const DAYS = {
  mon: "Monday",
  tue: "Tuesday",
  wed: "Wednesday",
  thu: "Thursday",
  fri: "Friday",
  sat: "Saturday",
  sun: "Sunday",
};
export const COMPARISONS = {
  "<": "is below",
  "<=": "is at most",
  ">": "is above",
  ">=": "is at least",
  "==": "is",
  "!=": "is not",
};
const STATES = { ready: "", holding: "Active now" };

// Times are shown by the board's clock, as a routine gives them, so their offset is dropped.
const boardTime = (time) => timeText(time.slice(0, 19));
const spanText = (text) =>
  text.replace(/^([\d.]+)\s*([a-z]+)$/, (_, count, unit) =>
    quantity(+count, unit === "m" ? "min" : unit),
  );

function conditionText(text, findPart) {
  return text.replace(
    /([\w-]+)(?:\.(\w+))?\s*([<>]=?|[=!]=)\s*(\S+)/g,
    (_, id, field, sign, value) => {
      const part = findPart(id.toLowerCase());
      const subject = spaced(field && field !== "value" ? `${id} ${field}` : id);
      if (!/^(true|false)$/i.test(value)) {
        const amount = Number.isNaN(+value)
          ? value
          : quantity(+value, part?.units[field ?? "value"]);
        return `${subject} ${COMPARISONS[sign]} ${amount}`;
      }
      const isTrue = /true/i.test(value) === (sign === "==");
      return `${subject} is ${(part?.states ?? ["off", "on"])[+isTrue]}`;
    },
  );
}

function routineText(
  { at, days, every, when, only_if, cooldown, set, to, notify, until, for: held },
  findPart,
) {
  const clause = (word, text) => (text ? ` ${word} ${conditionText(text, findPart)}` : "");
  const itemsOf = (given) => String(given ?? "").match(/[^\s,]+/g) ?? [];
  const dayNames = itemsOf(days).map((day) => DAYS[day.toLowerCase().slice(0, 3)]);
  const times =
    at &&
    `At ${listText(itemsOf(at))} ${dayNames.length ? `on ${listText(dayNames)}` : "every day"}`;
  const trigger =
    times ??
    (every
      ? `Every ${spanText(every)}`
      : `When ${conditionText(when, findPart)}${clause("for", held && spanText(held))}`);
  const acts = [
    set && `turn ${spaced(set)} ${settingText(to ?? {}, findPart(set))}${clause("until", until)}`,
    notify && `send the alert “${notify}”`,
  ];
  const limit = cooldown ? `, at most once in ${spanText(cooldown)}` : "";
  return `${trigger}${only_if ? "," : ""}${clause("if", only_if)}: ${acts.filter(Boolean).join(", and ")}${limit}.`;
}

function runsText({ last, next }) {
  const result = last && last.result !== "ok" ? ` (${plainError(last.result)})` : "";
  const past = last
    ? `Last: ${last.time ? boardTime(last.time) : "time unknown"}${result}`
    : "Has not run yet";
  return past + (next ? ` · Next: ${boardTime(next)}` : "");
}

// `act(verb, values)` calls self.routines.set or delete.
function routineView({ name, source, canChange }, act, findPart) {
  const [text, runs, state] = [make("p"), make("small"), make("span.tag")];
  const outcome = outcomeView();
  let isPaused;
  const pause = button(
    "",
    once(() => outcome.follow(act("set", { name, paused: !isPaused }))),
  );
  const remove = button(
    "Delete",
    once(async () => {
      const { isYes } = await ask({ message: `Delete the routine “${name}”?` });
      if (isYes) await outcome.follow(act("delete", { name }));
    }),
  );
  const heading = make("div", {}, make("h3", {}, words(name), state), text, runs);
  const buttons = canChange && make("div.row", {}, pause, source === "client" && remove);
  const node = make(
    "article.card.routine",
    { ariaLabel: words(name) },
    heading,
    buttons,
    outcome.node,
  );

  function show(routine) {
    const isBroken = routine.state === "broken";
    isPaused = routine.state === "paused";
    node.classList.toggle("failed", isBroken);
    say(pause, isPaused ? "Resume" : "Pause");
    say(state, STATES[routine.state] ?? capital(routine.state));
    say(text, isBroken ? capital(routine.problem) : routineText(routine.definition, findPart));
    say(runs, runsText(routine));
  }

  return { node, show };
}

export function routinesView(act, findPart) {
  const keyOf = ({ name, source, canChange }) => [name, source, canChange];
  const showList = keptList($("routine-list"), keyOf, (routine) =>
    routineView(routine, act, findPart),
  );
  return ({ routines, problem, timezone }, canChange) => {
    say($("timezone"), timezone);
    say($("routine-problem"), problem && plainError(problem));
    const views = showList(routines.map((routine) => ({ ...routine, canChange })));
    for (const [index, view] of views.entries()) view.show(routines[index]);
    $("routines").hidden = !routines.length && !canChange;
  };
}
