// A form for any tool, and its result in plain words.

import { make } from "../common/dom.js";
import { outcomeView } from "../common/outcomes.js";
import { capital, timeText, valueText, words } from "../common/words.js";
import { titleOf } from "./calls.js";
import { objectControl } from "./fields.js";

const DOUBLE_CLICK_MS = 700;

const isNested = (value) => value && typeof value === "object";

function dataNode(data) {
  if (!isNested(data)) return typeof data === "number" ? String(data) : valueText(data);
  if (Array.isArray(data)) {
    if (!data.some(isNested)) return data.map(dataNode).join(", ") || "none";
    return make("ol", {}, ...data.map((item) => make("li", {}, dataNode(item))));
  }
  const row = ([key, value]) => [make("dt", {}, words(key)), make("dd", {}, dataNode(value))];
  return make("dl", {}, ...Object.entries(data).flatMap(row));
}

function textNode(text) {
  if (text === "true") return "Done.";
  // An integer that JavaScript would round is shown as it was written.
  const exact = (_, value, context) =>
    Number.isInteger(value) ? (context?.source ?? value) : value;
  try {
    const data = JSON.parse(text, exact);
    return isNested(data)
      ? dataNode(data)
      : typeof data === "boolean"
        ? capital(valueText(data))
        : text;
  } catch {
    return text;
  }
}

function contentNode(block) {
  const src = `data:${block.mimeType};base64,${block.data}`;
  if (block.type === "image") return make("img", { src, alt: "The tool's image" });
  if (block.type === "audio") return make("audio", { src, controls: true });
  return make(
    "div",
    {},
    textNode(block.text ?? block.resource?.text ?? block.resource?.uri ?? block.uri),
  );
}

// `work` runs once for a click or a double click, and not while it is still running.
export function once(work) {
  let [isBusy, startedAt] = [false, 0];
  return async (event) => {
    event.preventDefault();
    if (isBusy || Date.now() - startedAt < DOUBLE_CLICK_MS) return;
    [isBusy, startedAt] = [true, Date.now()];
    await work();
    isBusy = false;
  };
}

// `act(tool, values)` calls the tool, and `presentValues(tool)` says what its form opens with.
export function formView(tool, act, presentValues) {
  const fields = objectControl(tool.inputSchema);
  const outcome = outcomeView();
  const runButton = make("div", {}, make("button.primary", {}, "Run"));
  const about = make("small", {}, tool.description);
  const form = make(
    "form",
    { ariaLabel: titleOf(tool) },
    about,
    fields.node,
    runButton,
    outcome.node,
  );
  const summary = make("summary", {}, titleOf(tool));
  const node = make("details.card", {}, summary, form);

  form.onsubmit = once(async () => {
    const result = await outcome.follow(act(tool, fields.get()));
    if (!result) return;
    const blocks = result.content.length ? result.content.map(contentNode) : ["Done."];
    outcome.show([...blocks, make("time", {}, timeText(Date.now()))], false);
  });
  form.oninput = outcome.clear;
  summary.onclick = () => {
    outcome.clear();
    if (!node.open) fields.set(presentValues(tool));
  };
  return { node };
}
