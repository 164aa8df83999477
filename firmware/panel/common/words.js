// Names, numbers, times and the board's errors, as an owner would say them.

export const capital = (text) => text.replace(/^./, (first) => first.toUpperCase());
export const spaced = (name) => name.replace(/^self[._]/, "").replace(/[._-]+/g, " ");
export const words = (name) => capital(spaced(name));
export const listText = (items) => new Intl.ListFormat("en-GB").format(items);

// Two decimals, or as many as three significant digits take.
export const numberText = (value) =>
  String(Math.abs(value) < 1 ? +value.toPrecision(3) : +value.toFixed(2));

// The space cannot break, so a unit stays with its number.
export const quantity = (value, unit) => numberText(value) + (unit ? `\u00a0${unit}` : "");

export function valueText(value) {
  if (typeof value === "number") return numberText(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(valueText).join(", ") || "none";
  if (value && typeof value === "object") {
    return valueText(
      Object.entries(value).map(([key, each]) => `${spaced(key)} ${valueText(each)}`),
    );
  }
  return value ?? "none";
}

const TIME_UNITS = [
  [86400, "d"],
  [3600, "h"],
  [60, "min"],
  [1, "s"],
];

// In its largest unit and the next, as in "2 h 5 min".
export function duration(seconds, unitCount = 2) {
  const first = TIME_UNITS.findIndex(([size]) => seconds >= size);
  if (first < 0) return quantity(seconds, "s");
  let rest = Math.round(seconds);
  const pieces = TIME_UNITS.slice(first, first + unitCount).map(([size, unit]) => {
    const count = Math.floor(rest / size);
    rest %= size;
    return count && quantity(count, unit);
  });
  return pieces.filter(Boolean).join(" ");
}

// By the browser's clock and in its manner, with the day unless that is today.
export function timeText(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? {} : { weekday: "short", day: "numeric", month: "short" };
  return date.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
}

// What an output is set to, from its tool's arguments: "on for 20 s", "to 40 %", "off".
export function settingText({ seconds, ...values }, { off, unit } = {}) {
  if (saysOff(values, off)) return "off";
  const shown = Object.entries(values).filter(([, value]) => value !== true && value != null);
  const isFigure = shown.length === 1 && unit && typeof shown[0][1] === "number";
  const level = isFigure ? quantity(shown[0][1], unit) : valueText(Object.fromEntries(shown));
  const time = typeof seconds === "number" ? ` for ${duration(seconds)}` : "";
  return (shown.length ? `to ${level}` : "on") + time;
}

export const saysOff = (values, off) =>
  !!off &&
  Object.entries(off).every(
    ([key, value]) => JSON.stringify(values[key]) === JSON.stringify(value),
  );

// The board words its errors for a model or a programmer.
const REWORDINGS = [
  [/^Unknown, used or expired state.*/, "The question is no longer open, so nothing was done."],
  [/^The client gave no answer.*/, "The question was not answered in time."],
  [/^The user did not confirm/, "It was not confirmed"],
  [/^(The limit on|There is not enough free memory).*/, "The board is busy. Try again shortly."],
  [/^(The|This) client does not offer.*/, "This needs an AI client, and cannot be done here."],
  [/^Internal error.*/, "The board's code failed. Its console has the details."],
  [/^Invalid argument: /, ""],
  [/^max_on reached/, "It had been on for as long as it may."],
  [/^until reached/, "The routine reached its end."],
  [/^time is up/, "Its time was up."],
  [/^only_if no longer holds:/, "It may run only if"],
  [/ \((min_off|interlock_wait|only_if)\)/, ""],
  [/ == /g, " is "],
  [/only_if does not hold/, "its condition was not met"],
  [/\w*Error: (\[Errno \d+\] )?(ETIMEDOUT|ENODEV|EIO)/, "it does not answer"],
  [/\b\w*(Error|Exception): (\[Errno \d+\] )?/, ""],
];

export const plainError = (text) =>
  capital(REWORDINGS.reduce((said, [pattern, plain]) => said.replace(pattern, plain), text));
