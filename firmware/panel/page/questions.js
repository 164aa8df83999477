// Puts a question to the person, in a dialog.

import { button, make } from "../common/dom.js";
import { words } from "../common/words.js";
import { objectControl } from "./fields.js";

const STRAY_TAP_MS = 600; // the second half of a double tap must not answer

// Returns an elicitation's answer. `refused` is an earlier one that the board did not accept.
export function ask({ message, requestedSchema: schema = {} }, refused) {
  const fields = Object.entries(schema.properties ?? {});
  // The buttons themselves answer a single yes-or-no field.
  const [flag, about] = fields.length === 1 && fields[0][1].type === "boolean" ? fields[0] : [];
  const form = !flag && fields.length > 0 && objectControl(schema);
  if (form && refused) form.set(refused.content);

  const closing = (text, value, properties) => button(text, () => dialog.close(value), properties);
  const yes = make("button.primary", { value: "yes", disabled: !form }, form ? "Send" : "Yes");
  const no = closing("No", flag ? "no" : "decline", { autofocus: !form });
  const dialog = make(
    "dialog.card",
    { ariaLabel: message },
    make(
      "form",
      { method: "dialog" },
      make("h3", {}, message),
      flag && make("p", {}, about.description ?? about.title ?? words(flag)),
      refused && make("p.bad", {}, "The board did not accept that answer. Check each field."),
      form?.node,
      make("div.row", {}, make("span"), flag && closing("Cancel", ""), no, yes),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  setTimeout(() => yes.removeAttribute("disabled"), STRAY_TAP_MS);

  return new Promise((resolve) => {
    dialog.onclose = () => {
      const choice = dialog.returnValue;
      const content = flag ? { [flag]: choice === "yes" } : form ? form.get() : {};
      const isAnswer = choice === "yes" || choice === "no";
      const answer = isAnswer ? { action: "accept", content } : { action: choice || "cancel" };
      resolve({ answer, isYes: choice === "yes" });
      dialog.remove();
    };
  });
}
