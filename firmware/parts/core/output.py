"""A part that acts, and its guards. Nothing switches an output but this class."""

import time

from machine import Timer

from chipmcp import Bool, ToolError
from firmware import action_log
from firmware.parts.core import Part, parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from firmware.parts.core import Reading

CHECK_MS = 20


class Output(Part):
    write: "Any" = None  # the type's function: takes the tool's arguments, or none for off
    active: "Any" = ()  # a call switches on if any of these arguments is true
    rivals: "Any" = ()  # the ids of the parts that share an interlock with this one
    question = ""
    max_on = since = limit = 0  # in milliseconds; `limit` counts from the tick `since`
    timer: "Any" = None
    on = switching = False

    def set(self, ctx: "Any", **arguments: "Any") -> "Any":
        """The tool. Only a question makes it async, so no limit on calls delays an "off"."""
        for name in self.active:
            if arguments[name]:
                self._check_interlock()
                return self._confirm(ctx, arguments) if self.question else self._drive(arguments)
        return self._drive(arguments, False)

    def _check_interlock(self) -> None:
        for id in self.rivals:
            if parts[id].on:  # pyright: ignore[reportAttributeAccessIssue]
                raise ToolError("%s is interlocked with %s. Switch that off first." % (self.id, id))

    async def _confirm(self, ctx: "Any", arguments: "dict[str, Any]") -> "Reading":
        if not ctx.can("elicitation"):
            raise ToolError("This client cannot ask the user to confirm: it lacks elicitation.")
        question = self.question
        for name in sorted(arguments):
            if type(arguments[name]) in (int, float):
                question += " (%s: %g)" % (name, arguments[name])
        answer = await ctx.elicit(question, Bool("confirm", "Go ahead", default=True))
        if answer["action"] != "accept" or not answer["content"]["confirm"]:
            raise ToolError("The user did not confirm, so nothing changed.")
        self._check_interlock()  # a rival may have come on meanwhile
        return self._drive(arguments)

    def _drive(self, arguments: "dict[str, Any]", active: bool = True) -> "Reading":
        seconds = arguments.pop("seconds", None)
        self.switching = True  # the timer's callback could come between any two of these lines
        try:
            if active:
                self._arm(seconds)  # first, so that the output is never on unwatched
            self._show(self.write(**arguments))
        except BaseException:
            self.off()
            raise
        finally:
            self.switching = False
        return self.report()

    def _arm(self, seconds: "float | None") -> None:
        now, limit = time.ticks_ms(), self.max_on
        if not (self.on and limit):  # max_on counts from the first "on", however many follow
            self.since = now
        if seconds:
            asked = time.ticks_diff(now, self.since) + int(seconds * 1000)
            limit = min(asked, limit or asked)
        if limit and not self.timer:
            # Periodic, because the chip drops a callback when its queue of them is full.
            self.timer = Timer(-1, period=CHECK_MS, callback=self._check_time)
        self.limit = limit

    def _check_time(self, timer: "Any") -> None:
        if self.limit and not self.switching:
            if time.ticks_diff(time.ticks_ms(), self.since) + CHECK_MS > self.limit:
                reason = "max_on reached" if self.limit == self.max_on else "time is up"
                self.off()
                action_log.record("device", self.id + " off", reason)

    def off(self) -> None:
        self._show(self.write())

    def _show(self, reading: "Reading") -> None:
        self.on = bool(reading.get("on", reading["value"]))
        if self.timer and not (self.on and self.limit):
            self.timer.deinit()
            self.timer, self.limit = None, 0
        self.update(reading)
