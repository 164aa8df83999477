// A slider that only a deliberate move changes.
//
// A browser moves the thumb as soon as a finger lands on the track, before it knows whether the
// finger means to scroll. So nothing counts until the finger lifts, and a swipe is undone.

import { make } from "./dom.js";
import { quantity } from "./words.js";

const SWIPE_PX = 12;
const KEYS_MS = 500; // presses closer than this are one change

export function sliderControl({ type, minimum: min, maximum: max, unit }, commit) {
  const step = type === "integer" ? 1 : 10 ** Math.floor(Math.log10((max - min) / 100));
  const node = make("input", { type: "range", min, max, step });
  const readout = make("output", { ariaHidden: true });
  let settled; // the last value that counted. There is none while a servo is off
  let grip; // of a finger or the mouse
  let typing;

  function draw(value) {
    node.value = value ?? min;
    readout.value = value == null ? "" : quantity(+value, unit);
    node.style.setProperty("--fill", `${(100 * (node.value - min)) / (max - min)}%`);
  }

  function set(value) {
    settled = value;
    draw(value);
  }

  function settle() {
    typing = undefined;
    if (+node.value === settled) return;
    set(+node.value);
    commit?.(settled);
  }

  function settleSoon() {
    clearTimeout(typing);
    typing = setTimeout(settle, commit ? KEYS_MS : 0);
  }

  function letGo() {
    if (grip?.isSwipe) draw(settled);
    else if (grip) settle();
    grip = undefined;
  }

  node.onpointerdown = ({ button, pointerType, clientX, clientY }) => {
    if (button) return;
    clearTimeout(typing);
    typing = undefined;
    grip = { x: clientX, y: clientY, isDecided: pointerType === "mouse" };
  };
  node.onpointermove = ({ clientX, clientY }) => {
    if (!grip || grip.isDecided) return;
    const [across, down] = [Math.abs(clientX - grip.x), Math.abs(clientY - grip.y)];
    grip.isDecided = Math.max(across, down) > SWIPE_PX;
    grip.isSwipe = grip.isDecided && down > across;
  };
  node.onpointercancel = () => {
    if (grip) grip.isSwipe = grip.isDecided = true; // the browser has begun to scroll
    draw(settled);
  };
  // The browser's own last events come after these, and still belong to the grip.
  for (const end of ["pointerup", "touchend", "touchcancel"]) {
    node.addEventListener(end, () => setTimeout(letGo));
  }
  node.oninput = () => {
    draw(grip?.isSwipe ? settled : node.value);
    if (!grip) settleSoon();
  };
  // At the lowest value these keys move nothing, but they do choose it.
  node.onkeydown = ({ key }) => {
    if (["Home", "ArrowLeft", "ArrowDown"].includes(key)) settleSoon();
  };

  set(commit ? undefined : min);
  return { node, beside: readout, get: () => +node.value, set, isInUse: () => grip || typing };
}
