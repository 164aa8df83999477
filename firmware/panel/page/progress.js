// The bar that shows a slow call, and lets the person cancel it.

import { $, button, make } from "../common/dom.js";

const SLOW_MS = 800;
const FINISHED_MS = 1200;

export function progressView(title, cancel) {
  const text = make("p", { role: "status" }, `${title} is running…`);
  const bar = make("progress", { ariaLabel: title });
  const cancelButton = button("Cancel", cancel);
  const node = make("div.card.row", {}, make("div", {}, text, bar), cancelButton);
  let timer;

  const appear = () => node.isConnected || $("running").append(node);

  function begin() {
    timer = setTimeout(appear, SLOW_MS);
  }

  function hear({ method, params }) {
    if (method !== "notifications/progress") return;
    const { message, progress, total } = params;
    text.textContent = `${title} is running… ${message ?? progress + (total ? ` of ${total}` : "")}`;
    if (total) bar.value = progress / total;
    appear();
  }

  // A handler seldom reports its last step, so success fills the bar.
  function end(hasSucceeded) {
    clearTimeout(timer);
    if (!hasSucceeded) return node.remove();
    [text.textContent, bar.value, cancelButton.hidden] = [`${title} has finished.`, 1, true];
    setTimeout(() => node.remove(), FINISHED_MS);
  }

  return { begin, hear, end };
}
