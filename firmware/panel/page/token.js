// The board's token, and the dialog that asks for it.

import { $ } from "../common/dom.js";

// Lock changes the local `lock`, which voids every token that was given before, in any tab.
const lockMark = () => localStorage.lock ?? "";
const isVoid = () => sessionStorage.lock !== lockMark();

let token = (isVoid() ? undefined : sessionStorage.token) ?? localStorage.token;
let onLockChange;

export const currentToken = () => token;
export const isLocked = () => $("login").open;

function forgetToken() {
  token = undefined;
  for (const storage of [sessionStorage, localStorage]) storage.removeItem("token");
}

export function askForToken() {
  if (isLocked()) return;
  $("refused").hidden = !token;
  forgetToken();
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  $("login").showModal();
  onLockChange();
}

function lockThisTab() {
  forgetToken();
  askForToken();
}

// `onChange` hears when the dialog opens, and when it closes.
export function watchLock(onChange) {
  onLockChange = $("login").onclose = onChange;
  $("login").onsubmit = () => {
    token = $("token").value.trim();
    ($("remember").checked ? localStorage : sessionStorage).token = token;
    sessionStorage.lock = lockMark();
    $("token").value = "";
  };
  $("lock").onclick = () => {
    localStorage.lock = Date.now();
    lockThisTab();
  };
  addEventListener("storage", ({ key }) => key === "lock" && lockThisTab());
}
