// The stream on which the board says what has changed.

import { request } from "./client.js";

const REOPEN_MS = 10e3; // each refusal costs the board a connection
const SPREAD_MS = 500; // all panels hear the same news, and must not all read at once

// `topics` maps a URI to a source. `onNews(...sources)` hears of changes, `onEnd` of a lost stream.
export function newsStream(onNews, onEnd) {
  let stream;
  let [state, triedAt] = ["Connecting", 0];

  function close() {
    stream?.abort();
    [stream, state, triedAt] = [undefined, "Connecting", 0];
  }

  async function open(topics) {
    if (stream || Date.now() - triedAt < REOPEN_MS) return;
    const own = new AbortController();
    [stream, triedAt] = [own, Date.now()];
    const onEvent = ({ method, params }) => {
      if (method === "notifications/resources/updated")
        setTimeout(onNews, SPREAD_MS * Math.random(), topics[params.uri]);
      if (method === "notifications/tools/list_changed") onNews("tools");
      if (method === "notifications/subscriptions/acknowledged") {
        state = "Live";
        onNews(...Object.values(topics)); // they may have changed since they were read
      }
    };
    const notifications = { toolsListChanged: true, resourceSubscriptions: Object.keys(topics) };
    await request("subscriptions/listen", { notifications }, { signal: own.signal, onEvent }).catch(
      () => {},
    );
    if (stream !== own) return;
    [stream, state] = [undefined, "Polling"];
    onEnd();
  }

  return { open, close, state: () => state };
}
