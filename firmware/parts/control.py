"""Sets an output. Tools, apps, routines and `restore` all come through `request`."""

import asyncio
import time

from micropython import const

from chipmcp import ToolError
from chipmcp.base import memory
from firmware import action_log, parts, system, ticker
from firmware.parts import guards

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable
    from typing import Any

    from firmware.parts import Facts
    from firmware.parts.guards import Output
    from firmware.parts.part import Reading

    Arguments = dict[str, Any]

PAGEABLE = True

_LONGEST_PAUSE_MS = const(5000)  # a call waits this long for an interlock_wait, and no longer


def tool(facts: "Facts", **arguments: object) -> "Reading | Awaitable[Reading]":
    return request(facts, arguments, True)


def says_on(facts: "Facts", arguments: "Arguments") -> bool:
    return any(arguments.get(name) for name in facts["active"])


def request(
    facts: "Facts", arguments: "Arguments", lasting: bool
) -> "Reading | Awaitable[Reading]":
    """A request that says off passes no guard and waits for nothing."""
    output: "Any" = system.parts[facts["id"]]
    is_on = says_on(facts, arguments)
    if not is_on:
        output.offs += 1
    if isinstance(output.reading, str):
        output.recover()
        output.note(not isinstance(output.reading, str))
        if "restore" in facts:
            parts.restoring.remember(facts, None)
        parts.readings.report(facts)  # which raises the failure, if it remains
    if is_on and (pause := admit(facts)):
        return memory.holding(__name__, _after(pause, output.offs, facts, arguments, lasting))
    return act(facts, arguments, lasting)


def admit(facts: "Facts", longest: int = _LONGEST_PAUSE_MS) -> int:
    """The pause that is needed before it goes on. Raises ToolError if a guard refuses."""
    if not ("rivals" in facts or "min_off" in facts or "only_if" in facts):
        return 0
    objection = parts.objections.barring(facts)
    if not objection:
        objection = parts.objections.settling(facts)
        if not objection or objection[1] <= longest:
            return objection[1] if objection else 0
    raise ToolError(objection[0])


def require_no_off(facts: "Facts", offs: int) -> None:
    output: "Any" = system.parts[facts["id"]]
    if output.offs != offs:
        raise ToolError("Something switched it off while this call waited, so nothing changed.")


async def _after(
    pause: int, offs: int, facts: "Facts", arguments: "Arguments", lasting: bool
) -> "Reading":
    await asyncio.sleep_ms(pause + ticker.PERIOD_MS)
    require_no_off(facts, offs)
    admit(facts, 0)
    return act(facts, arguments, lasting)


def act(facts: "Facts", arguments: "Arguments", lasting: bool, used: int = 0) -> "Reading":
    """Once the guards agree. `used` is how much of max_on went by before this boot."""
    output: "Any" = system.parts[facts["id"]]
    seconds, before = arguments.pop("seconds", None), output.reading
    try:
        _write(output, facts, arguments, seconds, used)
    except OSError as error:
        raise ToolError("%s failed (%s). Check its wiring." % (output.id, error))
    finally:
        guards.check()
        output.note(output.reading != before)
        if "restore" in facts:
            parts.restoring.remember(facts, arguments if lasting and not seconds else None)
    if output.ended:
        log_end(output)
    return parts.readings.report(facts)


def _write(
    output: "Output", facts: "Facts", arguments: "Arguments", seconds: "float | None", used: int
) -> None:
    try:
        guards.busy = True
        was_on = output.is_on()
        if says_on(facts, arguments):
            if not was_on and output.age() < facts.get("min_off", 0):  # a tick was quicker
                raise ToolError("%s has just gone off, and is resting (min_off)." % output.id)
            if not was_on:  # max_on counts from the first "on" of a run
                output.since = time.ticks_add(time.ticks_ms(), -used)
            _arm(output, facts.get("max_on", 0), seconds)  # first, so it is never on unwatched
        output.reading = output.driver(**arguments)
        if not output.is_on():
            output.limit = 0
            if was_on:
                output.since = time.ticks_ms()
    except BaseException:
        output.off()
        raise
    finally:
        guards.busy = False


def _arm(output: "Output", limit: int, seconds: "float | None") -> None:
    if seconds:
        wanted = output.age() + round(seconds * 1000)
        limit = min(wanted, limit) if limit else wanted
    output.limit = limit
    if limit:
        if output not in guards.timed:
            guards.timed.append(output)
        ticker.add(guards.check)
        guards.set_watchdog()


def log_end(output: "Output") -> None:
    """After a guard has switched it off."""
    facts = parts.facts(output.id, True)
    reason = "max_on reached" if output.ended == facts.get("max_on") else "time is up"
    if output.ended < 0:
        reason = "only_if no longer holds: " + facts["only_if"]
    output.ended = 0
    output.note(True)
    if "restore" in facts and not output.is_on():
        parts.restoring.remember(facts, None)
    action_log.record("device", output.id + " off", reason)
