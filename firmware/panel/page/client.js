// An MCP client of the board. The board has few connections and little heap, so requests take turns.

import { Refusal, Silence } from "../common/replies.js";
import { askForToken, currentToken } from "./token.js";

const VERSION = "2026-07-28";
export const META = "io.modelcontextprotocol/";
const ANSWER_MS = 5000;
const HEARTBEATS_MS = 35e3; // a stream has missed three
const TURN_MS = 1000; // after which a lasting call lets others by
const GIVE_WAY_MS = 600;

let lastId = 0;
let queue = Promise.resolve();
let everything = new AbortController();
let reading;

// Ends what is under way, and drops what waits, which would come late.
export function dropRequests() {
  everything.abort();
  everything = new AbortController();
}

// A person who presses Off must not wait for a slow read.
export function makeWay() {
  const current = reading;
  setTimeout(() => current?.abort(), GIVE_WAY_MS);
}

export function headerText(value) {
  const text = String(value);
  if (/^[\w./:-]+$/.test(text)) return text;
  return `=?base64?${btoa(String.fromCharCode(...new TextEncoder().encode(text)))}?=`;
}

function post(method, params, signal, { headers, capabilities }) {
  const id = ++lastId;
  const name = params.name ?? params.uri ?? params.taskId;
  const token = currentToken();
  const _meta = {
    [`${META}protocolVersion`]: VERSION,
    [`${META}clientInfo`]: { name: "panel", version: "1" },
    [`${META}clientCapabilities`]: { elicitation: { form: {} }, ...capabilities },
    progressToken: id,
  };
  return fetch("/mcp", {
    method: "POST",
    signal,
    headers: {
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
      "MCP-Protocol-Version": VERSION,
      "Mcp-Method": method,
      ...(name && { "Mcp-Name": headerText(name) }),
      ...(token && { Authorization: `Bearer ${token}` }),
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: "2.0", id, method, params: { ...params, _meta } }),
  });
}

// The last message of a reply, plain or streamed. Each event, heartbeats too, goes to `onEvent`.
async function lastMessage(response, onEvent) {
  if (response.status === 401) askForToken();
  if (response.headers.get("Content-Type") !== "text/event-stream") return response.json();
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let [message, rest] = [{}, ""];
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    for (const event of events) {
      message = JSON.parse(event.match(/(?:^|\n)data: ([^\n]+)/)?.[1] ?? "{}");
      onEvent(message);
    }
  }
  return message;
}

// Returns the result, or throws a Refusal, a Silence or, after `signal`, an AbortError.
// A call that `isLasting` may take any time, and one that `isOff` is never dropped.
export async function request(method, params, options = {}) {
  const { signal, isLasting, isOff, onEvent, onSend, patience = ANSWER_MS } = options;
  const timeout = new AbortController();
  const stop = AbortSignal.any(
    [timeout.signal, signal, !isOff && everything.signal].filter(Boolean),
  );
  const earlier = queue;
  let endTurn, timer;
  queue = new Promise((resolve) => {
    endTurn = resolve;
  });
  const expectWithin = (ms) => {
    clearTimeout(timer);
    timer = isLasting ? setTimeout(endTurn, TURN_MS) : setTimeout(() => timeout.abort(), ms);
  };

  await earlier;
  const wasSent = !stop.aborted;
  if (wasSent) onSend?.();
  expectWithin(patience);
  const hear = (event) => {
    endTurn();
    expectWithin(HEARTBEATS_MS);
    onEvent?.(event);
  };
  const { result, error } = await post(method, params, stop, options)
    .then((response) => lastMessage(response, hear))
    .catch(() => ({}));
  clearTimeout(timer);
  endTurn();
  if (result) return result;
  if (error) throw new Refusal(error.message);
  signal?.throwIfAborted();
  throw new Silence({ wasSent, isTimeout: timeout.signal.aborted });
}

// A request that nobody waits for, and that gives way.
export function inBackground(method, params, patience) {
  reading = new AbortController();
  return request(method, params, { signal: reading.signal, patience });
}

export const parsed = (result) => JSON.parse(result.contents[0].text);
export const readResource = async (uri) => parsed(await inBackground("resources/read", { uri }));

export async function listTools() {
  const tools = [];
  let cursor;
  do {
    const page = await inBackground("tools/list", { cursor });
    tools.push(...page.tools);
    cursor = page.nextCursor;
  } while (cursor);
  return tools;
}
