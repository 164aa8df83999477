"""Starts a release on trial, and confirms it only once it has served for a while.

Until then any reset brings back the release before it, and the board resets by itself if it
crashes, hangs or hears nothing from here. So this program can be killed at any point.
"""

import contextlib
import re
import time
from dataclasses import dataclass

from chipmcp_tools.board import console, startup
from chipmcp_tools.board.channel import Channel
from chipmcp_tools.board.link import Lost
from chipmcp_tools.board.repl import Repl
from chipmcp_tools.board.slots import HANG_SECONDS, Slots
from chipmcp_tools.errors import UserError
from chipmcp_tools.registry import Board
from chipmcp_tools.release import Files

# The first boot after a trial finds this file empty, and writes in it how the trial ended.
VERDICT = ".chipmcp-verdict"
_CONFIRM_SECONDS = 10
_COUNTDOWN_SECONDS = 15  # without the line that is due each second
_FAILED = "the trial failed: "


@dataclass(frozen=True)
class Patience:
    start: float  # seconds for a board to come up
    trial: int = 0  # for which a new release must then serve

    @property
    def whole(self) -> int:
        return round(self.start) + self.trial + _CONFIRM_SECONDS


class RolledBack(UserError):
    def __init__(self, name: str, reason: str) -> None:
        advice = "Check secrets.toml" if "Wi-Fi" in reason else "Fix that"
        super().__init__(
            f"the new release failed its trial: {reason.rstrip('.')}. "
            f"{name} went back to the release that it had. {advice}, and deploy again."
        )


def by_cable(board: Repl, slots: Slots, name: str, patience: Patience) -> None:
    """Leaves the board stopped, with the spare confirmed. Or raises, with the old one running."""
    print("Starting the new release on trial...")
    board.restart(slots.stage_trial(patience.whole))
    reason = _watch(board, patience)
    board.attach()
    if not reason:
        slots.confirm()
        return
    slots.abandon()
    print("Going back to the release before...")
    board.restart()
    for message in startup.messages(board.lines(patience.start), quietly=True):
        if message.startswith(("ready", "Wi-Fi")):
            break
    raise RolledBack(name, reason)


def _watch(board: Repl, patience: Patience) -> str | None:
    """Why the trial failed, if it did."""
    trouble = "it hung or reset while it started"
    for last in startup.messages(board.lines(patience.start)):
        if last.startswith("ready") or _reason(last):
            break
        if _cannot_join(last):
            trouble = last
    else:
        return trouble
    for _ in range(patience.trial + 1):
        if reason := _reason(last):
            return reason
        news = startup.messages(board.lines(_COUNTDOWN_SECONDS))
        last = next((each for each in news if each.startswith("on trial") or _reason(each)), "")
    return _reason(last)


def _cannot_join(message: str) -> bool:
    return message.startswith("Wi-Fi") and not message.startswith("Wi-Fi: joined")


def _reason(message: str) -> str | None:
    if message.startswith(_FAILED):
        return message.removeprefix(_FAILED)
    if message.startswith("restarted by"):
        return f"it was {message}"
    return None if message else "it hung or reset"


def over_network(
    board: Channel, slots: Slots, files: Files, entry: Board, patience: Patience
) -> None:
    """Leaves the spare confirmed and running, or raises. `entry` is where it should come up."""
    print("Starting the new release on trial...")
    board.write(VERDICT, b"")
    main = slots.stage_trial(patience.whole)
    with contextlib.suppress(Lost):  # it may have heard all the same
        board.restart(main)
    deadline = time.monotonic() + patience.whole + HANG_SECONDS + patience.start
    while True:
        board.await_return(deadline, entry)
        with contextlib.suppress(Lost):
            if board.status().slot == slots.spare:
                return _confirm(board, slots, files, entry, patience.trial)
            if (verdict := board.read(VERDICT)) != b"":
                board.remove(VERDICT)
                slots.abandon()
                raise RolledBack(entry.name, _explain(verdict or b""))
        time.sleep(1)


def _confirm(board: Channel, slots: Slots, files: Files, entry: Board, seconds: int) -> None:
    if not slots.holds(slots.spare, files):
        raise UserError("another deploy to this board has taken over.")
    time.sleep(seconds)
    startup.probe(board.proven(entry))
    board.remove(VERDICT)
    slots.switch(slots.spare)
    board.call("confirm")
    slots.confirm()


def _explain(verdict: bytes) -> str:
    """Show the trial's last lines, and return the reason for its end."""
    head, _, tail = verdict.partition(b"\n\n")
    fields = (console.text(line).partition(": ") for line in head.splitlines())
    facts = {name: value for name, _, value in fields}
    lines = map(console.text, re.split(rb"(?m)^--- started: .*\n", tail)[-1].splitlines())
    about_wifi = list(filter(_cannot_join, startup.messages(lines)))
    error, cause = facts.get("Error"), facts.get("Reset cause")
    if error:
        return about_wifi[-1] if about_wifi and "Wi-Fi" in error else error
    return "it lost power" if cause == "power on" else "it reset the board"
