// A form's controls, from a JSON Schema.

import { choiceControl, labelled } from "../common/controls.js";
import { make } from "../common/dom.js";
import { sliderControl } from "../common/slider.js";
import { words } from "../common/words.js";

export function menuControl(choices, required, text = String) {
  const options = choices.map((value) => new Option(text(value)));
  const node = make("select.entry", { required }, new Option(""), ...options);
  const set = (value) => Object.assign(node, { selectedIndex: choices.indexOf(value) + 1 });
  return { node, get: () => choices[node.selectedIndex - 1], set };
}

// Text, a number, or JSON for any other schema.
export function entryControl({ type, minimum, maximum, minLength, maxLength, example }, required) {
  const isNumber = type === "integer" || type === "number";
  const hint = type === "array" ? "JSON, such as [1, 2]" : required ? "" : "optional";
  const node = make("input.entry", { required, placeholder: example ?? hint });
  const step = type === "integer" ? 1 : "any";
  const rules = isNumber
    ? { type: "number", min: minimum, max: maximum, step }
    : type === "string" && { minLength, maxLength };
  for (const [name, rule] of Object.entries(rules)) if (rule != null) node[name] = rule;

  function get() {
    const text = node.value;
    if (!text || type === "string") return text || undefined;
    // An integer that JavaScript would round goes as text, which the board reads exactly.
    if (isNumber) return type === "integer" && !Number.isSafeInteger(+text) ? text : +text;
    try {
      return JSON.parse(text);
    } catch {
      return text; // the board says what is wrong with it
    }
  }

  const set = (value) =>
    Object.assign(node, { value: typeof value === "string" ? value : JSON.stringify(value) });
  return { node, get, set };
}

function fieldControl(schema, required) {
  const { type, minimum, maximum } = schema;
  if (schema.enum?.length > 4) return menuControl(schema.enum, required);
  if (schema.enum || type === "boolean")
    return choiceControl(schema.enum ?? [false, true], { required });
  if (schema.properties) return objectControl(schema, !required);
  const isShort = type === "integer" && maximum > minimum && maximum - minimum <= 360;
  return isShort && (required || schema.default != null)
    ? sliderControl(schema)
    : entryControl(schema, required);
}

export function objectControl(schema, isOptional) {
  const node = make("div.fields", { role: "group" });
  const members = Object.entries(schema.properties ?? {}).map(([key, child]) => {
    const member = fieldControl(child, !isOptional && !!schema.required?.includes(key));
    node.append(labelled(child.title ?? words(key), child.description, member));
    if (child.default != null) member.set(child.default);
    return [key, member];
  });

  function get() {
    const given = members
      .map(([key, member]) => [key, member.get()])
      .filter(([, value]) => value !== undefined);
    return isOptional && !given.length ? undefined : Object.fromEntries(given);
  }

  function set(values) {
    for (const [key, member] of members) if (values[key] != null) member.set(values[key]);
  }

  return { node, get, set };
}
