// A control that acts at once, and otherwise follows the board.

import { choiceControl, colourControl, isColour, labelled } from "./controls.js";
import { button, make } from "./dom.js";
import { outcomeView } from "./outcomes.js";
import { sliderControl } from "./slider.js";
import { saysOff } from "./words.js";

const DOUBLE_TAP_MS = 700;

function directControl(schema, commit) {
  if (isColour(schema)) return colourControl(commit);
  if (schema.type === "boolean") return choiceControl([false, true], { commit });
  if (schema.enum) return choiceControl(schema.enum, { commit });
  if (schema.maximum > schema.minimum) return sliderControl(schema, commit);
}

// Sends one call at a time. Of those that wait only the latest counts, and a repeat is dropped.
function sender(send, off) {
  let wanted, sending, last;

  async function submit(values) {
    const text = JSON.stringify(values);
    const isOff = saysOff(values, off);
    const isRepeat = text === last?.text && (sending || Date.now() - last.at < DOUBLE_TAP_MS);
    wanted = isRepeat ? undefined : values;
    if (sending || isRepeat) return;
    [sending, wanted, last] = [true, undefined, { text, at: Date.now() }];
    const isDone = await send(values, isOff);
    sending = false;
    // After a failure, what waited would come late and unasked for. Off is always welcome.
    if (wanted && (isDone || saysOff(wanted, off))) submit(wanted);
  }

  return { submit, isBusy: () => sending };
}

// The control stands for the argument `key`, or without one for all of them. `off` holds the
// arguments that switch it off. `act(values, isOff)` calls the tool.
export function settingView({ schema, key, label, off }, act) {
  const outcome = outcomeView();
  const { submit, isBusy } = sender(async (values, isOff) => {
    node.ariaBusy = true;
    const result = await outcome.follow(act(values, isOff));
    node.ariaBusy = false;
    if (!result && !input?.isInUse?.()) restore?.();
    return result;
  }, off);
  const input = directControl(schema, (value) => submit(key ? { [key]: value } : value));
  const offButton = off && schema.type !== "boolean" && button("Off", () => submit(off));
  const field = input ? labelled(label, "", input, offButton) : offButton;
  const node = make("div.fields", {}, field, outcome.node);
  let restore;

  function show(value) {
    restore = () => input?.set(value);
    if (!isBusy() && !input?.isInUse?.()) restore();
  }

  return { node, show };
}
