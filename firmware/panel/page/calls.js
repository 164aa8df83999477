// Calls a tool for a person, through its questions and its task. A call that has failed is never
// sent again, since it may have run.

import { sleep } from "../common/dom.js";
import { Refusal, Silence, textOf } from "../common/replies.js";
import { plainError, words } from "../common/words.js";
import { headerText, META, makeWay, parsed, request } from "./client.js";
import { progressView } from "./progress.js";
import { ask } from "./questions.js";

export const LOG = "device://log";
const HANG_UP_MS = 700; // for the board to notice one

export const titleOf = (tool) => tool.title ?? words(tool.name);

function mirroredHeaders(schema, value) {
  const header = schema["x-mcp-header"];
  const own = header && value != null ? { [`Mcp-Param-${header}`]: headerText(value) } : {};
  const children = Object.entries(schema.properties ?? {});
  return Object.assign(
    own,
    ...children.map(([key, child]) => mirroredHeaders(child, value?.[key])),
  );
}

// The board asks again, under the same key, when an answer does not fit.
async function answerAll({ inputRequests }, call) {
  call.progress.end();
  const earlier = call.answers;
  call.answers = {};
  for (const [key, { params }] of Object.entries(inputRequests)) {
    const { answer, isYes } = await ask(params, earlier[key]?.content && earlier[key]);
    call.answers[key] = answer;
    call.isDeclined = !isYes;
  }
  call.progress.begin();
  return { inputResponses: call.answers };
}

async function followTask(task, call) {
  const { signal, capabilities } = call.options;
  const send = (verb, more) =>
    request(`tasks/${verb}`, { taskId: task.taskId, ...more }, { capabilities });
  while (task.status === "working" || task.status === "input_required") {
    if (signal.aborted)
      await send("cancel").catch((error) => error instanceof Refusal || Promise.reject(error));
    else if (task.inputRequests) await send("update", await answerAll(task, call));
    await sleep(task.pollIntervalMs);
    task = await send("get");
  }
  if (task.error) throw new Refusal(task.error.message);
  return task.result ?? STOPPED;
}

const STOPPED = { note: "It was stopped. Whatever it had done by then stays done." };

// Hanging up cancels a call only if it is still running. The board's log knows whether it was.
async function afterCancel(tool, sentAt) {
  if (!sentAt) return { note: "Cancelled before it was sent." };
  await sleep(HANG_UP_MS);
  const askedAt = Date.now();
  const entries = await request("resources/read", { uri: LOG }).then(parsed, () => []);
  const isThisTool = (entry) =>
    entry.client === "panel" && entry.tool?.replaceAll(".", "_") === tool.name;
  const entry = entries.findLast(isThisTool);
  if (!entry || askedAt - 1000 * entry.seconds_ago < sentAt - 2000) {
    return {
      note: "The panel stopped waiting. The board has no record of the call, which may have run.",
    };
  }
  if (entry.result === "Cancelled.") return STOPPED;
  if (entry.refused) throw new Refusal(entry.result);
  return { note: "It was too late to cancel: the call had already run." };
}

async function converse(tool, values, call) {
  const params = { name: tool.name, arguments: values };
  const send = (more) => {
    makeWay();
    return request("tools/call", { ...params, ...more }, call.options);
  };
  let result = await send();
  while (result.resultType === "input_required") {
    result = await send({ requestState: result.requestState, ...(await answerAll(result, call)) });
  }
  return result.resultType === "task" ? followTask(result, call) : result;
}

// Returns the tool's result, or a {note} when the person has stopped it. `options` are a request's.
export async function callTool(tool, values, options) {
  const stop = new AbortController();
  const progress = progressView(titleOf(tool), () => stop.abort());
  const isTask = tool.execution?.taskSupport === "required";
  const call = { progress, answers: {} };
  let sentAt, result;
  call.options = {
    ...options,
    signal: stop.signal,
    headers: mirroredHeaders(tool.inputSchema, values),
    capabilities: isTask && { extensions: { [`${META}tasks`]: {} } },
    onEvent: progress.hear,
    onSend: () => {
      sentAt ??= Date.now();
    },
  };
  progress.begin();
  try {
    result = await converse(tool, values, call);
  } catch (error) {
    if (error instanceof Refusal || error instanceof Silence || !stop.signal.aborted) throw error;
    result = await afterCancel(tool, sentAt);
  } finally {
    progress.end(result?.content && !result.isError);
  }
  // The person's own No is no fault.
  return result.isError && call.isDeclined ? { note: plainError(textOf(result)) } : result;
}
