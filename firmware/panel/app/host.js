// The chat's host, as the MCP Apps extension defines it: JSON-RPC through postMessage.

import { Refusal, Silence } from "../common/replies.js";

const APPS_VERSION = "2026-01-26";

const awaited = new Map();
let lastId = 0;

const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const notify = (method, params) => send({ method, params });

// Returns the result, or throws a Refusal or, after `patience` milliseconds, a Silence.
export function request(method, params, patience) {
  const id = ++lastId;
  send({ id, method, params });
  return new Promise((resolve, reject) => {
    awaited.set(id, ({ result, error }) =>
      result ? resolve(result) : reject(new Refusal(error.message)),
    );
    if (patience) setTimeout(reject, patience, new Silence({ wasSent: true, isTimeout: true }));
  }).finally(() => awaited.delete(id));
}

// `handlers` are by method. Returns what the host says of itself.
export async function connect(handlers) {
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params } = data;
    if (!method) return awaited.get(id)?.(data);
    handlers[method]?.(params);
    if (id === undefined) return;
    const isKnown = method === "ping" || method in handlers;
    send(
      isKnown ? { id, result: {} } : { id, error: { code: -32601, message: "Method not found" } },
    );
  });
  const host = await request("ui/initialize", {
    protocolVersion: APPS_VERSION,
    appInfo: { name: "chipmcp", version: "1" },
    appCapabilities: {},
  });
  notify("ui/notifications/initialized", {});
  const tellHeight = () =>
    notify("ui/notifications/size-changed", { height: Math.ceil(document.body.offsetHeight) });
  new ResizeObserver(tellHeight).observe(document.body);
  return host;
}
