"""The guards on switching on. An overlay: see `chipmcp.overlays`."""

import time

from machine import Timer

from chipmcp import Bool, ToolError
from firmware import system
from firmware.parts import CHECK_MS, Part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from firmware.parts import Reading


def switch_on(part: Part, ctx: "Any", arguments: "Any", seconds: "float | None") -> "Any":
    _check_interlock(part)
    if part.question:
        return _ask(part, ctx, arguments, seconds)
    return part.drive(arguments, _arm, seconds)


def _check_interlock(part: Part) -> None:
    for id in part.rivals:
        if system.parts[id].on:
            raise ToolError(
                "%s is interlocked with %s, so switch %s off first." % (part.id, id, id)
            )


async def _ask(part: Part, ctx: "Any", arguments: "Any", seconds: "float | None") -> "Reading":
    if not ctx.can("elicitation"):
        raise ToolError("The user must confirm this, but this client cannot ask (no elicitation).")
    question = part.question
    for name, value in sorted(arguments.items()) + [("seconds", seconds)]:
        if type(value) in (int, float):
            question += " (%s: %g)" % (name, value)
    answer = await ctx.elicit(question, Bool("confirm", "Switch it on", default=True))
    if answer["action"] != "accept" or not answer["content"]["confirm"]:
        raise ToolError("The user did not confirm, so nothing changed.")
    _check_interlock(part)  # a rival may have come on meanwhile
    return part.drive(arguments, _arm, seconds)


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
