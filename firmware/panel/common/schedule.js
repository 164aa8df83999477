// Keeps the view up to date, one read at a time, and knows when what is shown may be old.

import { Refusal, Silence } from "./replies.js";

const REST_MS = 400; // between two reads of one source, however much news there is
const RETRY_MS = 2000;
const REFUSALS = 3; // in a row, after which a source's values count as old

// Each source is {read, every, isEssential}. `every()` gives the milliseconds to its next read, and
// `read` may return true to go again at once. Those that are due together go in the order given.
// While the board is silent, only the first is tried. `onState` hears "Offline", "Outdated", "Fresh" or
// "Connecting", with the reason for a refusal.
export function schedule(sources, { isPaused, onState, onOutage }) {
  const all = Object.values(sources);
  let [isRunning, isOffline, misses] = [false, false, 0];

  function report() {
    const old = all.filter((source) => source.isEssential && source.isOld);
    const refused = old.find((source) => source.refusals >= REFUSALS);
    onState(
      isOffline ? "Offline" : refused ? "Outdated" : old.length ? "Connecting" : "Fresh",
      refused?.reason,
    );
  }

  // Nothing that is shown counts as true until it has been read again.
  function restart() {
    for (const source of all) Object.assign(source, { due: 0, refusals: 0, isOld: true });
    report();
  }

  function goOffline() {
    if (isOffline) return;
    isOffline = true;
    restart();
    onOutage?.();
  }

  function fail(source, error) {
    if (error instanceof Refusal) {
      if (++source.refusals >= REFUSALS) source.isOld = true;
      source.reason = error.message;
      // Ever more slowly, and apart from other viewers.
      source.due = Date.now() + RETRY_MS * Math.min(source.refusals / 2, 5) * (0.5 + Math.random());
    } else if (error instanceof Silence) {
      // A crowded board closes idle connections, so one broken request is no outage.
      if (error.isTimeout || ++misses > 1) goOffline();
      source.due = isOffline ? Date.now() + RETRY_MS : 0;
    } else if (error.name === "AbortError") {
      source.due = 0; // it gave way to a person's act
    } else {
      reportError(error);
      source.due = Date.now() + source.every();
    }
  }

  async function read(source) {
    source.due = Infinity; // so that news which comes meanwhile shows
    source.readAt = Date.now();
    try {
      const hasMore = await source.read();
      source.due = Math.min(source.due, Date.now() + (hasMore === true ? 0 : source.every()));
      [source.refusals, source.isOld, isOffline, misses] = [0, false, false, 0];
    } catch (error) {
      fail(source, error);
    }
    report();
  }

  function next() {
    const ready = isOffline ? all.slice(0, 1) : all;
    const first = ready.reduce((best, source) => (source.due < best.due ? source : best));
    return !isPaused() && first.due <= Date.now() && first;
  }

  async function run() {
    if (isRunning) return;
    isRunning = true;
    for (let source = next(); source; source = next()) await read(source);
    isRunning = false;
  }

  function refresh(...names) {
    for (const source of names.map((name) => sources[name])) {
      source.due = Math.min(source.due, (source.readAt ?? 0) + REST_MS);
    }
    setTimeout(run);
  }

  restart();
  setInterval(run, 200);
  return { refresh, restart, goOffline };
}
