"""Brings outputs with `restore` back after a boot.

A file holds the last call of each one that is on. With max_on, the time is paid for in advance: the
file says how long the run will have lasted by its next writing. A boot carries on from there, so
however often the power fails, the run only gets shorter.
"""

import json
import os

from micropython import const

import archive
from chipmcp import ToolError
from firmware import action_log, parts, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from chipmcp import Server
    from firmware.parts import Facts
    from firmware.parts.control import Arguments

    Saved = dict[str, list[Any]]  # by id: the arguments, and the milliseconds that are paid for

PAGEABLE = True

_PATH = archive.root + "outputs.json"
_FORMAT = const(1)
_MARGIN_MS = const(2000)  # a reminder may come a second late


def begin() -> None:
    """At boot. What belongs to no part with `restore` is forgotten."""
    saved = _load()
    kept = {id: saved[id] for id in parts.ids if id in saved and "restore" in parts.facts(id, True)}
    if kept != saved:
        _save(kept)
    if kept:
        parts.resuming += kept
        system.server.remind(__name__, 0)


def remember(facts: "Facts", arguments: "Arguments | None") -> None:
    """After each change. With no arguments, it stays off after a boot."""
    id, saved = facts["id"], _load()
    output: "Any" = system.parts[id]
    before = saved.pop(id, None)
    paid = before[1] if before else 0
    if id in parts.resuming:  # the last boot's run is over
        parts.resuming.remove(id)
        paid = 0
    if arguments is not None and output.is_on():
        saved[id] = [arguments, _paid_ahead(facts, output.age(), paid)]
        if "max_on" in facts:
            system.server.remind(__name__, 0)
    if saved.get(id) != before:
        _save(saved)


def expire(server: "Server") -> "list[int]":
    """Resume what is due, and pay for what runs. Returns the seconds until each is due again."""
    waits = []
    for id in parts.resuming[:]:
        if wait := _resume(parts.facts(id)):
            waits.append(wait)
    saved, is_due = _load(), False
    for id, record in saved.items():
        facts = parts.facts(id, True)
        output: "Any" = system.parts[id]
        if "max_on" in facts and output.is_on():
            paid = _paid_ahead(facts, output.age(), record[1])
            is_due, record[1] = is_due or paid != record[1], paid
            waits.append(max(paid - output.age() - _MARGIN_MS, 0))
    if is_due:
        _save(saved)
    return [wait // 2000 for wait in waits]  # half-way, since a busy loop makes reminders late


def _paid_ahead(facts: "Facts", age: int, paid: int) -> int:
    if "max_on" not in facts or paid - age > _MARGIN_MS:
        return paid
    return age + max(facts["max_on"] // 20, _MARGIN_MS + 1000)


def _resume(facts: "Facts") -> int:
    """Switch it on, or give up. If a guard will soon agree, return the milliseconds until then."""
    id, saved = facts["id"], _load()
    objection = parts.objections.barring(facts) or parts.objections.settling(facts)
    if objection and objection[1]:
        return objection[1]
    parts.resuming.remove(id)
    try:
        if objection:
            raise ToolError(objection[0])
        parts.readings.report(facts)  # which raises its failure, if it has one
        arguments, used = saved.get(id, ({}, 0))
        arguments = parts.commands.checked(id, arguments)  # device.toml may have changed
        if "max_on" in facts:
            # While the board hung, the run went on unpaid for.
            if used >= facts["max_on"] or system.reset_cause == "watchdog":
                raise ToolError("max_on reached")
            saved[id][1] = _paid_ahead(facts, used, 0)
            if not _save(saved):  # first, since the load itself may bring the supply down
                raise ToolError("The flash could not be written.")
        parts.control.act(facts, arguments, True, used)
    except ToolError as error:
        remember(facts, None)
        action_log.record("device", id + " not restored", str(error), True)
    else:
        action_log.record("device", id + " restored")
    return 0


def _load() -> "Saved":
    try:
        with open(_PATH) as file:
            content = json.loads(file.read())
        saved = content["parts"] if content["format"] == _FORMAT else {}
        return {id: [dict(saved[id][0]), max(int(saved[id][1]), 0)] for id in saved}
    except (OSError, ValueError, TypeError, LookupError, OverflowError):
        return {}


def _save(saved: "Saved") -> bool:
    """Whole or not at all. If it cannot be written, the old one must not stay either."""
    try:
        with open(_PATH + ".new", "w") as file:
            file.write(json.dumps({"format": _FORMAT, "parts": saved}))
        os.rename(_PATH + ".new", _PATH)
        return True
    except OSError as error:
        say("could not save the outputs' state, so none will be restored: %r" % error)
    try:
        os.remove(_PATH)
    except OSError:
        pass  # there is none
    return False
