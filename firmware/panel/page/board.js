// The board itself: its name, its health, and the news that it has restarted.

import { $, fill, make, say } from "../common/dom.js";
import { duration, quantity, timeText } from "../common/words.js";

const CAUSES = {
  "power on": "its power was cut, or its reset button was pressed",
  brownout: "its power supply sagged",
  "hard reset": "it was reset, as after a deploy or a crash",
  "soft reset": "it was reset from its console",
  watchdog: "it hung, and its watchdog reset it",
  "deep sleep": "it woke from deep sleep",
};
const UPTIME_LAG = 4; // seconds by which the board's count and a slow reply may be behind

const figures = new Map();
let lastSeen;

export function showFigure(title, text) {
  if (!figures.has(title))
    figures.set(title, $("figures").appendChild(make("article.row", { ariaLabel: title })));
  figures.get(title).hidden = !text;
  fill(figures.get(title), make("span", {}, title), make("b", {}, text));
}

// The uptime may have passed its old figure while the page was not looking.
function hasRestarted(uptime) {
  if (!lastSeen) return false;
  const unseen = (Date.now() - lastSeen.at) / 1000;
  return (
    uptime < lastSeen.uptime || (uptime <= unseen && uptime + UPTIME_LAG < lastSeen.uptime + unseen)
  );
}

// Shows device://system, and returns whether the board has restarted since the last time.
export function showSystem({ name, chip, address, uptime_s, reset_cause, rssi, free_heap }) {
  const uptime = `up\u00a0${duration(uptime_s, 1)}`;
  document.title = $("title").textContent = name;
  $("facts").textContent = [chip.split(" with ").pop(), address, uptime]
    .filter(Boolean)
    .join(" · ");
  showFigure("Wi-Fi signal", rssi && quantity(rssi, "dBm"));
  showFigure("Free memory", quantity(Math.round(free_heap / 1024), "KB"));

  const isNewBoot = hasRestarted(uptime_s);
  lastSeen = { uptime: uptime_s, at: Date.now() };
  if (isNewBoot) {
    const when = timeText(Date.now() - 1000 * uptime_s);
    say(
      $("restart-text"),
      `The board restarted at ${when}: ${CAUSES[reset_cause] ?? "the cause is unknown"}.`,
    );
    $("restart").hidden = false;
  }
  return isNewBoot;
}

$("dismiss").onclick = () => say($("restart"));
