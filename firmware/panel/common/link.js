// The badge that says how far the values can be trusted. Those that may be old are greyed.

import { $, say } from "./dom.js";
import { plainError } from "./words.js";

export function showLink(state, reason) {
  const troubles = {
    Offline: "The board does not answer, so these values are old. Trying again…",
    Outdated: `These values are old. ${plainError(reason ?? "")}`,
  };
  say($("link"), state);
  say($("trouble"), troubles[state]);
  document.body.dataset.state = state;
}
