// A part's tile: its reading, its plot and, for an output, its control.

import { hex, isColour, stateText } from "./controls.js";
import { button, fill, make, say } from "./dom.js";
import { plotView } from "./plots.js";
import { settingView } from "./settings.js";
import { capital, duration, plainError, quantity, valueText, words } from "./words.js";

const NOT_FIGURES = "uri value unit error state bad off_in on red green blue".split(" ");
const SOME_COLOUR = { red: 255, green: 255, blue: 255 };

export const isOn = (reading) => reading.on ?? !!reading.value;

const hasFailed = ({ error }) => !!error && !error.endsWith("has no reading yet.");

// The parts that a listing of tools tells of. `units` has the unit of each of their figures.
export function partsIn(tools) {
  return tools.flatMap(({ name, _meta }) => {
    const facts = _meta?.["chipmcp/part"];
    const id = name.replace(/_read$/, "");
    if (!facts) return [];
    const setter = tools.find((tool) => tool.name === `${id}_set`);
    return { ...facts, id, setter, units: { value: facts.unit ?? "", ...facts.fields } };
  });
}

// The argument that an output's control stands for, if it needs only one.
export function mainArgument({ inputSchema }) {
  const [key, ...others] = inputSchema.required ?? [];
  return others.length ? undefined : key;
}

function outputView({ setter, off, unit }, act) {
  const whole = setter.inputSchema;
  const key = mainArgument(setter);
  const schema = key ? { ...whole.properties[key], unit } : whole;
  const label = isColour(whole) ? "Colour" : schema.type === "boolean" || !key ? "" : words(key);
  const { node, show } = settingView({ schema, key, label, off }, (...call) =>
    act(setter, ...call),
  );
  // A strip reports the colour last set, which is black if that put out one pixel of many.
  const colourOf = (reading) =>
    isOn(reading) && hex(reading) === "#000000" ? SOME_COLOUR : reading;
  return { node, show: (reading) => show(isColour(whole) ? colourOf(reading) : reading.value) };
}

// What stands in large letters, and its unit.
function headline(part, reading) {
  const { value, unit, state, error } = reading;
  if (error) return [hasFailed(reading) ? "Failed" : "…"];
  if (typeof value === "boolean")
    return [capital(state ?? part.states?.[+value] ?? stateText(value))];
  if (part.off && !isOn(reading)) return ["Off"];
  return value == null ? ["…"] : [valueText(value), unit];
}

// `act(tool, values, isOff)` calls a tool, and `onPick` hears that another figure is to be plotted.
export function tileView(part, act, onPick) {
  const title = words(part.id);
  const figure = make("p.value", {}, "…");
  const others = make("div.others");
  const countdown = make("small.countdown", { hidden: true });
  const failure = make("small.bad", { hidden: true });
  const plot = plotView(capital(part.states?.[1] ?? "on"));
  const output = part.setter && outputView(part, act);
  const heading = make("div", {}, make("h3", {}, title), make("small", {}, part.description));
  const parts = [
    heading,
    make("div.row", {}, figure, countdown),
    failure,
    others,
    plot.node,
    output?.node,
  ];
  const node = make("article.card.tile", { ariaLabel: title }, ...parts);
  const chips = new Map();
  let field = "value";
  let offAt;

  // Pressing another figure plots it, and pressing it again plots the main one.
  function pick(name) {
    field = field === name ? "value" : name;
    for (const [each, chip] of chips) chip.ariaPressed = each === field;
    plot.show();
    onPick();
  }

  function showOther(name, value) {
    if (!chips.has(name)) {
      const isPlotted = name in part.units;
      chips.set(
        name,
        isPlotted ? button("", () => pick(name), { ariaPressed: name === field }) : make("p"),
      );
      others.append(chips.get(name));
    }
    const text = typeof value === "number" ? quantity(value, part.units[name]) : valueText(value);
    say(chips.get(name), `${words(name)} ${text}`);
  }

  function tick() {
    const left = Math.ceil((offAt - Date.now()) / 1000);
    say(countdown, offAt && (left > 0 ? `Off in ${duration(left)}` : "Due to go off"));
  }

  function show(reading) {
    const [text, unit] = headline(part, reading);
    const isActive = part.off ? isOn(reading) : reading.value === true;
    node.classList.toggle("on", isActive && !part.bad);
    node.classList.toggle("failed", hasFailed(reading) || !!reading.bad);
    fill(figure, text, unit && make("small", {}, unit));
    say(failure, hasFailed(reading) && plainError(reading.error));
    for (const [name, chip] of chips) chip.hidden = !(name in reading);
    for (const name of Object.keys(reading).sort())
      if (!NOT_FIGURES.includes(name)) showOther(name, reading[name]);
    offAt = reading.off_in != null && Date.now() + 1000 * reading.off_in;
    tick();
    if (!reading.error) output?.show(reading);
  }

  const showHistory = (history, hours) => plot.show(history, hours, part.units[field]);

  return { node, id: part.id, show, showHistory, tick, pick, field: () => field };
}
