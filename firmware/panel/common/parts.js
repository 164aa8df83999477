// The tiles of all parts, and which of their plots is to be read next.

import { choiceControl } from "./controls.js";
import { $, keptList } from "./dom.js";
import { reviewOutcomes } from "./outcomes.js";
import { Refusal } from "./replies.js";
import { isOn, tileView } from "./tiles.js";

const SPANS = { 1: "Hour", 24: "Day", 168: "Week" };
const PLOT_MS = 300e3; // the board's finest step

// `query(tool, values)` reads a tool's data, `act` is as for a tile, and `wake` asks for a call of
// `readPlot` soon.
export function partsView({ query, act, wake }) {
  const plotted = new Map(); // when each tile's plot was read
  const showTiles = keptList(
    $("tiles"),
    (part) => part,
    (part) => {
      const tile = tileView(part, act, () => replot(tile));
      return tile;
    },
  );
  const span = choiceControl([1, 24, 168], { commit: setHours, text: (hours) => SPANS[hours] });
  let [parts, tiles, readings] = [[], [], {}];

  function replot(tile) {
    plotted.delete(tile);
    wake();
  }

  function setHours(hours) {
    span.set(hours);
    for (const tile of tiles) tile.showHistory();
    plotted.clear();
    wake();
  }

  // The first tile plots this field, over any number of hours.
  function focus(hours, field = "value") {
    if (field !== tiles[0].field()) tiles[0].pick(field);
    setHours(hours);
  }

  function setParts(list, hasHistory) {
    parts = list;
    tiles = showTiles(parts);
    span.node.hidden = !hasHistory;
    $("parts").hidden = !parts.length;
  }

  // What a guard may depend on, and a plot of on and off must follow.
  const stateOf = ({ id, off }) => {
    const reading = readings[id] ?? {};
    return off ? isOn(reading) : !!reading.error || reading.value === true;
  };

  function showReadings(latest) {
    const before = parts.map(stateOf);
    readings = latest;
    for (const [index, tile] of tiles.entries()) {
      if (tile.id in readings) tile.show(readings[tile.id]);
      if (before[index] !== stateOf(parts[index])) replot(tile);
    }
    reviewOutcomes("parts", parts.map(stateOf));
  }

  // Reads one plot that is due, and returns whether there was one.
  async function readPlot() {
    const isDue = (tile) => Date.now() - (plotted.get(tile) ?? 0) > PLOT_MS;
    const tile =
      !span.node.hidden && (tiles.find((each) => !plotted.has(each)) ?? tiles.find(isDue));
    if (!tile) return false;
    const [hours, field] = [span.get(), tile.field()];
    plotted.set(tile, Date.now());
    try {
      const history = await query("self_get_history", { part: tile.id, hours, field });
      if (hours === span.get() && field === tile.field()) tile.showHistory(history, hours);
    } catch (error) {
      // One that is refused must not hold up the rest, so it is due again in a tenth of the time.
      if (!(error instanceof Refusal)) plotted.delete(tile);
      else if (plotted.has(tile)) plotted.set(tile, Date.now() - 0.9 * PLOT_MS);
      throw error;
    }
    return true;
  }

  span.set(24);
  span.node.ariaLabel = "History";
  $("spans").append(span.node);
  setInterval(() => tiles.map((tile) => tile.tick()), 250);
  return {
    setParts,
    focus,
    showPlot: (history, hours) => tiles[0].showHistory(history, hours),
    showReadings,
    readPlot,
    forgetPlots: () => plotted.clear(),
    find: (id) => parts.find((part) => part.id === id),
    all: () => parts,
    readingOf: (id) => readings[id],
  };
}
