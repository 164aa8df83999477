// The parts' tiles inside a chat. All that it knows of the board comes through the host, but for
// the board's name and its parts' tools, which the release writes into the document.

import { $, say } from "../common/dom.js";
import { showLink } from "../common/link.js";
import { partsView } from "../common/parts.js";
import { dataOf, textOf } from "../common/replies.js";
import { schedule } from "../common/schedule.js";
import { partsIn } from "../common/tiles.js";
import { plainError } from "../common/words.js";
import { connect, request } from "./host.js";

const READ_MS = 15e3; // longer than the gateway takes to find a board offline
const ACT_MS = 60e3; // the host may be asking the person
const READINGS_MS = 5000;
const PLOTS_MS = 10e3;

const board = JSON.parse($("board").textContent);
let prefix = ""; // which a gateway to several boards puts before each tool's name
let [isInView, isClosed, hasRead] = [true, false, false];
let updates, input;

const call = (name, values, patience) =>
  request("tools/call", { name: prefix + name, arguments: values }, patience);
const query = async (name, values) => dataOf(await call(name, values, READ_MS));
const act = (tool, values) =>
  call(tool.name, values, ACT_MS).finally(() => updates.refresh("readings"));
const parts = partsView({ query, act, wake: () => updates?.refresh("plots") });
async function readReadings() {
  parts.showReadings(await query("self_get_readings", { fresh: false }));
  hasRead = true;
}

// A call of self.get_history is about one part, so that is shown alone.
function showParts(canCall) {
  const all = partsIn(board.tools).map((part) => (canCall ? part : { ...part, setter: undefined }));
  const asked = all.filter(({ id }) => id === input?.part);
  parts.setParts(asked.length ? asked : all, canCall);
  document.body.classList.toggle("single", asked.length > 0);
  if (asked.length) parts.focus(input.hours ?? 24, input.field);
  updates?.refresh("readings", "plots");
}

// The result that the model got stands until there is a newer one, if the host passes calls on.
function showResult(result) {
  if (hasRead) return;
  if (result.isError) return say($("trouble"), plainError(textOf(result)));
  const data = dataOf(result);
  if (input?.part) parts.showPlot(data, input.hours ?? 24);
  else parts.showReadings(data);
}

function followHost({ theme } = {}) {
  if (theme) document.documentElement.style.colorScheme = theme;
}

function goLive() {
  const sources = {
    readings: { read: readReadings, every: () => READINGS_MS, isEssential: true },
    plots: { read: parts.readPlot, every: () => PLOTS_MS },
  };
  // A chat keeps its old views, and those that are scrolled away must leave the board alone.
  const isPaused = () => isClosed || document.hidden || !isInView;
  const onState = (state, reason) => showLink(state === "Fresh" ? "Live" : state, reason);
  updates = schedule(sources, { isPaused, onState });
  const onScroll = (changes) => {
    const wasInView = isInView;
    isInView = changes.at(-1).isIntersecting;
    if (isInView && !wasInView) updates.restart();
  };
  new IntersectionObserver(onScroll).observe(document.body);
  document.onvisibilitychange = () => document.hidden || updates.restart();
}

const { hostCapabilities, hostContext } = await connect({
  "ui/notifications/host-context-changed": followHost,
  "ui/notifications/tool-result": showResult,
  "ui/notifications/tool-input": (params) => {
    input = params.arguments;
    showParts(!!updates);
  },
  "ui/resource-teardown": () => {
    isClosed = true;
  },
});
prefix = hostContext?.toolInfo?.tool.name.replace(/self[._]get_\w+$/, "") ?? "";
$("title").textContent = board.name;
followHost(hostContext);
if (hostCapabilities.serverTools) goLive();
else showLink("Snapshot");
showParts(!!updates);
