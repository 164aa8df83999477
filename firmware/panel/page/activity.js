// The action log and the alerts, newest first, in plain words.

import { $, fill, make } from "../common/dom.js";
import {
  capital,
  plainError,
  settingText,
  spaced,
  timeText,
  valueText,
  words,
} from "../common/words.js";

const WHO = { device: "The board", unknown: "A client" };
const DELIVERIES = { waiting: "Not sent yet", failed: "Could not be sent" };
const LITERALS = { True: true, False: false };

// The board writes its own acts as "pump on=True seconds=20", or as "pump off".
function eventText(action, findPart) {
  const [id, ...rest] = action.split(" ");
  const pairs = rest.map((pair) => pair.split("="));
  if (!rest.length || pairs.some((pair) => pair.length !== 2))
    return capital(action.replaceAll("_", " "));
  const values = pairs
    .filter(([, text]) => text !== "None")
    .map(([key, text]) => [key, LITERALS[text] ?? (Number.isNaN(+text) ? text : +text)]);
  return callText(`${id}_set`, Object.fromEntries(values), findPart);
}

function callText(tool, values, findPart) {
  const part = tool.endsWith("_set") && findPart(tool.slice(0, -4));
  if (part) return `${words(part.id)} ${settingText(values, part)}`;
  const shown = Object.entries(values).filter(([, value]) => value !== "..."); // the board keeps no text
  const name = spaced(tool).replace(/^(screen|audio speaker) /, "");
  if (shown.length === 1 && name.endsWith(spaced(shown[0][0]).toLowerCase())) {
    return `${capital(name)} to ${valueText(shown[0][1])}`;
  }
  return capital(name) + (shown.length ? `: ${valueText(Object.fromEntries(shown))}` : "");
}

function entryNode({ isBad, text, detail, who, seconds_ago }) {
  const time = make(
    "time",
    {},
    seconds_ago == null ? "Time unknown" : timeText(Date.now() - 1000 * seconds_ago),
  );
  const footer = make("div.row", {}, make("small", {}, who), time);
  return make(
    isBad ? "li.refused" : "li",
    {},
    make("p", {}, ...text),
    detail && make("small", {}, detail),
    footer,
  );
}

// A run of calls of one tool by one client, as from a slider, stands as its latest.
function folded(entries) {
  const levelOf = ({ tool, client, refused, arguments: values }) =>
    tool &&
    !refused &&
    Object.values(values).every((value) => value > 0 && value !== true) &&
    `${client} ${tool}`;
  const runs = [];
  for (const entry of entries) {
    const last = runs.at(-1);
    const isRun =
      last &&
      levelOf(entry) &&
      levelOf(entry) === levelOf(last) &&
      last.seconds_ago - entry.seconds_ago < 60;
    runs.push(isRun ? { ...entry, repeats: runs.pop().repeats + entry.repeats } : entry);
  }
  return runs;
}

export function showLog(entries, findPart) {
  const nodes = folded(entries.filter((entry) => entry.kind !== "alert")).map((entry) => {
    const { client, tool, action, result, refused, repeats } = entry;
    const what = tool ? callText(tool, entry.arguments, findPart) : eventText(action, findPart);
    const mark = refused && make("b", {}, result === "Cancelled." ? "Stopped: " : "Refused: ");
    const who = (WHO[client] ?? capital(client)) + (repeats > 1 ? `, the last of ${repeats}` : "");
    const detail = !["ok", "Cancelled."].includes(result) && plainError(result);
    return entryNode({ ...entry, isBad: refused, text: [mark, what], detail, who });
  });
  fill($("log"), ...nodes.reverse());
}

export function showAlerts(alerts) {
  const nodes = alerts.map((alert) => {
    const readings = Object.keys(alert.readings ?? {}).length && capital(valueText(alert.readings));
    const delivery = [DELIVERIES[alert.delivery], alert.problem].filter(Boolean).join(": ");
    const detail = [readings, delivery].filter(Boolean).join(" · ");
    return entryNode({
      ...alert,
      text: [alert.source.startsWith("routine") ? alert.text : plainError(alert.text)],
      detail,
      who: WHO[alert.source] ?? capital(alert.source),
    });
  });
  $("alerts").hidden = !alerts.length;
  fill($("alert-list"), ...nodes.reverse());
}
