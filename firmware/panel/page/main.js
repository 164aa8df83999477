// The panel: what it reads from the board, how often, and which view shows it.

import { $, keptList, say } from "../common/dom.js";
import { showLink } from "../common/link.js";
import { reviewOutcomes } from "../common/outcomes.js";
import { partsView } from "../common/parts.js";
import { dataOf } from "../common/replies.js";
import { schedule } from "../common/schedule.js";
import { mainArgument, partsIn } from "../common/tiles.js";
import { plainError, quantity } from "../common/words.js";
import { showAlerts, showLog } from "./activity.js";
import { showFigure, showSystem } from "./board.js";
import { callTool, LOG } from "./calls.js";
import { dropRequests, inBackground, listTools, readResource } from "./client.js";
import { formView } from "./forms.js";
import { newRoutineView } from "./new-routine.js";
import { newsStream } from "./news.js";
import { routinesView } from "./routines.js";
import { screenView } from "./screen.js";
import { currentToken, isLocked, watchLock } from "./token.js";

const STATUS = "device://status";
const ALERTS = "device://alerts";
const HISTORY_MS = 10e3; // a week's takes many reads of flash

let tools = [];
let status = {};
let routines = [];
let alerts = [];
let logMarks;

const toolNamed = (name) => tools.find((tool) => tool.name === name);
const hasParts = () => !!toolNamed("self_get_readings");

async function query(name, values, patience) {
  return dataOf(await inBackground("tools/call", { name, arguments: values }, patience));
}

// Only a person's act leads here.
async function act(tool, values, options) {
  try {
    return await callTool(tool, values, options);
  } catch (error) {
    if (error.isTimeout) updates.goOffline();
    throw error;
  } finally {
    updates.refresh("readings", "log", ...(/^self_/.test(tool.name) ? ["status", "routines"] : []));
  }
}

const setDirectly = (tool, values, isOff) => act(tool, values, { isOff });
const runForm = (tool, values) => act(tool, values, { isLasting: true });
const changeRoutine = (verb, values) => act(toolNamed(`self_routines_${verb}`), values);

function presentValues(tool) {
  const reading = tool.name.endsWith("_set") && parts.readingOf(tool.name.slice(0, -4));
  if (reading) return { ...reading, [mainArgument(tool)]: reading.value };
  return tool.name.startsWith("self_") ? { ...status, HSV: status.hsv, RGB: status.rgb } : {};
}

const parts = partsView({
  query: (name, values) => query(name, values, HISTORY_MS),
  act: setDirectly,
  wake: () => updates.refresh("plots"),
});
const screen = screenView(setDirectly);
const showRoutines = routinesView(changeRoutine, parts.find);
const showForms = keptList(
  $("tools"),
  (tool) => tool,
  (tool) => formView(tool, runForm, presentValues),
);
const showRoutineForm = keptList(
  $("new-routine"),
  (list) => list,
  (list) =>
    newRoutineView(
      list,
      (values) => changeRoutine("set", values),
      (name) => routines.some((each) => each.name === name),
    ),
);

async function readSystem() {
  if (!showSystem(await readResource("device://system"))) return;
  // It has restarted, perhaps into other firmware.
  news.close();
  parts.forgetPlots();
  updates.restart();
}

async function readTools() {
  const before = JSON.stringify(tools);
  tools = await listTools();
  if (JSON.stringify(tools) === before) return;
  parts.setParts(partsIn(tools), !!toolNamed("self_get_history"));
  screen.setTools(tools);
  showForms(tools);
  showRoutineForm(toolNamed("self_routines_set") ? [parts.all()] : []);
  updates.refresh("readings", "status", "routines", "plots");
}

async function readReadings() {
  if (hasParts()) parts.showReadings(await query("self_get_readings", { fresh: false }));
}

async function readStatus() {
  status = await readResource(STATUS);
  say($("safe-mode"), status.safe_mode && `Safe mode: ${plainError(status.safe_mode)}`);
  screen.show(status);
  reviewOutcomes("status", status);
}

async function readLog() {
  const entries = await readResource(LOG);
  showLog(entries, parts.find);
  // Routines and alerts leave their mark in the log, so they need no subscription of their own.
  const marks = entries.filter(
    ({ client, tool, kind }) => kind === "alert" || /routine/.test(client + tool),
  );
  const latest = JSON.stringify(
    marks.map(({ client, action, result }) => [client, action, result]),
  );
  if (latest !== logMarks) updates.refresh("routines", "alerts");
  logMarks = latest;
}

async function readRoutines() {
  const list = toolNamed("self_routines_list")
    ? await query("self_routines_list", {})
    : { routines: [] };
  routines = list.routines;
  showRoutines(list, !!toolNamed("self_routines_set"));
}

async function readAlerts() {
  alerts = hasParts() ? await readResource(ALERTS) : [];
  showAlerts(alerts);
}

async function readChip() {
  const { value, unit } = await readResource("device://sensors/temperature");
  showFigure("Chip temperature", quantity(value, unit));
}

function listen() {
  const topics = {
    [STATUS]: "status",
    [LOG]: "log",
    ...(hasParts() && { "device://sensors/_all": "readings" }),
  };
  news.open(topics);
}

function showState(state, reason) {
  showLink(isLocked() ? "Locked" : state === "Fresh" ? news.state() : state, reason);
  if (state === "Fresh") $("main").hidden = false;
  if (isLocked()) $("main").hidden = $("restart").hidden = true;
  const hasToken = !isLocked() && !!currentToken() && !$("main").hidden;
  $("lock").hidden = !hasToken;
  // MCP cannot say that a token is read-only, but such a token is shown no tool that acts.
  $("read-only").hidden = !hasToken || !tools.every((tool) => tool.annotations?.readOnlyHint);
}

function hangUp() {
  news.close();
  dropRequests();
}

// Seconds between reads, with the stream and without it. Some read comes every five seconds, so
// that a board which has gone is soon missed.
const pace = (live, polling) => () => 1000 * (news.state() === "Live" ? live : polling);
const news = newsStream(
  (...names) => updates.refresh(...names),
  () => updates.refresh("system"),
);
const updates = schedule(
  {
    system: { read: readSystem, every: pace(15, 6) },
    tools: { read: readTools, every: pace(3600, 60), isEssential: true },
    readings: { read: readReadings, every: pace(4, 3), isEssential: true },
    status: {
      read: readStatus,
      every: () => (hasParts() ? pace(60, 9) : pace(4, 3))(),
      isEssential: true,
    },
    stream: { read: listen, every: pace(3, 3) },
    log: { read: readLog, every: pace(60, 6) },
    routines: { read: readRoutines, every: pace(30, 30) },
    alerts: {
      read: readAlerts,
      every: () => (alerts.some((each) => each.delivery === "waiting") ? 10e3 : 60e3),
    },
    chip: { read: readChip, every: pace(60, 60) },
    plots: { read: parts.readPlot, every: pace(10, 10) },
  },
  { isPaused: () => document.hidden || isLocked(), onState: showState, onOutage: hangUp },
);

watchLock(() => {
  hangUp();
  updates.restart();
});
document.onvisibilitychange = () => (document.hidden ? news.close() : updates.restart());
