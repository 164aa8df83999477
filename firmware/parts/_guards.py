"""An output's tool, and the guards on switching on. An overlay: see `chipmcp.overlays`."""

import time

from machine import Timer

from chipmcp import Bool, ToolError
from firmware import system
from firmware.parts import CHECK_MS, Part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from firmware.parts import Reading


def call(part: Part, ctx: "Any", arguments: "dict[str, Any]") -> "Any":
    """Only a question makes this async, so the limit on waiting calls never refuses an "off"."""
    active = any(arguments[name] for name in part.active)
    if active:
        _check_interlock(part)
        if part.question:
            return _ask(part, ctx, arguments)
    return _drive(part, arguments, active)


def _check_interlock(part: Part) -> None:
    for id in part.rivals:
        if system.parts[id].on:
            raise ToolError(
                "%s is interlocked with %s, so switch %s off first." % (part.id, id, id)
            )


async def _ask(part: Part, ctx: "Any", arguments: "dict[str, Any]") -> "Reading":
    if not ctx.can("elicitation"):
        raise ToolError("The user must confirm this, but this client cannot ask (no elicitation).")
    question = part.question
    for name in sorted(arguments):
        if type(arguments[name]) in (int, float):
            question += " (%s: %g)" % (name, arguments[name])
    answer = await ctx.elicit(question, Bool("confirm", "Switch it on", default=True))
    if answer["action"] != "accept" or not answer["content"]["confirm"]:
        raise ToolError("The user did not confirm, so nothing changed.")
    _check_interlock(part)  # a rival may have come on meanwhile
    return _drive(part, arguments, True)


def _drive(part: Part, arguments: "dict[str, Any]", active: bool) -> "Reading":
    seconds = arguments.pop("seconds", None)
    part.busy = True  # the timer's callback could come between any two of these lines
    try:
        if active:
            _arm(part, seconds)  # first, so that the output is never on unwatched
        part.apply(**arguments)
    except BaseException:
        part.apply()
        raise
    finally:
        part.busy = False
    return part.report()


def _arm(part: Part, seconds: "float | None") -> None:
    now, limit = time.ticks_ms(), part.max_on
    if not (part.on and limit):  # max_on counts from the first "on", however many follow
        part.since = now  # pyright: ignore[reportAttributeAccessIssue]
    if seconds:
        wanted = time.ticks_diff(now, part.since) + round(seconds * 1000)
        limit = min(wanted, limit or wanted)
    if limit and not part.timer:
        # Periodic, because the chip drops a callback when its queue of them is full.
        part.timer = Timer(-1, period=CHECK_MS, callback=part.expire)
    part.limit = limit
