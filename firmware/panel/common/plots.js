// A part's history, as self.get_history gives it. Time that the board did not record is blank.

import { fill, make, say } from "./dom.js";
import { duration, numberText, quantity, timeText } from "./words.js";

function svgNode(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

const path = (kind, pieces) => svgNode("path", { class: kind, d: pieces.join("") });

// The points that have values, each with its left and right edge on a scale of 100.
function placed({ points, step_seconds }, span) {
  const x = (ago) => Math.max(0, 100 - (100 * Math.max(0, ago)) / span);
  return points
    .filter((point) => point.mean != null)
    .map((point) => ({
      ...point,
      left: x(point.seconds_ago),
      right: x(point.seconds_ago - step_seconds),
    }));
}

// A line through the means, in a band from the least to the greatest.
function curve(points, { min, max }) {
  const range = Math.max(max - min, Math.abs(max) / 10) || 1; // so that noise does not look like news
  const y = (level) => 50 - (90 * (level - (min + max) / 2)) / range;
  const runs = [];
  for (const [index, point] of points.entries()) {
    if (point.left !== points[index - 1]?.right) runs.push([]);
    runs.at(-1).push(point);
  }
  const along = (run, key) => [
    [run[0].left, y(run[0][key])],
    ...run.map((point) => [(point.left + point.right) / 2, y(point[key])]),
    [run.at(-1).right, y(run.at(-1)[key])],
  ];
  const bands = runs.map(
    (run) => `M${[...along(run, "max"), ...along(run, "min").reverse()].join(" ")}z`,
  );
  const lines = runs.map((run) => `M${along(run, "mean").join(" ")}`);
  return [path("band", bands), path("trace", lines)];
}

// A bar for each step in which it was on, as high as its share of that step. A short run shows too.
// Below them a line runs for as long as the board kept a record.
function bars(points, { step_seconds }) {
  const box = ({ left, right }, height) =>
    `M${left},100v${-height}H${Math.max(right, left + 0.5)}V100z`;
  const share = (point) =>
    point.on_seconds / Math.max(1, Math.min(step_seconds, point.seconds_ago));
  const known = points.map((point) => box(point, 6));
  const on = points.filter((point) => point.on_seconds);
  const times = on.map((point) => box(point, Math.min(100, 25 + 75 * share(point))));
  return [path("known", known), path("bars", times)];
}

// `onName` is what a two-state part is called while its value is true.
export function plotView(onName) {
  const drawing = svgNode("svg", {
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    role: "img",
  });
  const caption = make("small");
  const node = make("div.plot", { hidden: true }, drawing, caption);

  function summary({ on_seconds, min, max }, unit) {
    if (on_seconds != null)
      return on_seconds ? `${onName} for ${duration(on_seconds)}` : `Never ${onName.toLowerCase()}`;
    return min === max
      ? `Steady at ${quantity(max, unit)}`
      : `${numberText(min)} to ${quantity(max, unit)}`;
  }

  function show(history, hours, unit) {
    node.hidden = !history;
    if (!history) return;
    const points = placed(history, hours * 3600);
    const readAt = Date.now();
    const whole = points.length ? summary(history, unit) : "No history yet";
    fill(drawing, ...(history.on_seconds == null ? curve : bars)(points, history));
    drawing.ariaLabel = whole;
    drawing.onpointermove = drawing.onpointerdown = ({ offsetX }) => {
      const x = (100 * offsetX) / drawing.clientWidth;
      const point = points.find(({ left, right }) => left <= x && x <= right);
      const text =
        point && `${timeText(readAt - 1000 * point.seconds_ago)}: ${summary(point, unit)}`;
      say(caption, text ?? "Not recorded");
    };
    drawing.onpointerleave = () => say(caption, whole);
    say(caption, whole);
  }

  return { node, show };
}
