"""The parts named in device.toml. Each file here whose name starts with a letter is one type.

This module is what has to stay loaded: what timers and interrupts call, and code that waits. It is
imported before the library, so that outputs are switched off early.
"""

import asyncio
import time

from firmware import action_log, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from chipmcp import Server

    Reading = dict[str, Any]

STEP_MS = 50  # of `watch`
CHECK_MS = 20  # of an output's timer


class Part:
    # An instance stores only what differs from these, which saves heap.
    id = unit = ""
    reading: "Any" = None  # the latest, or the text of a failure
    announced: "Any" = None
    changed = False
    threshold = 0
    interval = min_interval = until_poll = quiet = 0  # in steps of `watch`

    # A sensor.
    sample: "Any" = None
    measuring: "Any" = None  # an Event, while a measurement is under way

    # An output.
    write: "Any" = None  # takes the tool's arguments, or none for off
    active: "Any" = ()  # a call switches on if any of these arguments is true
    rivals: "Any" = ()  # the ids of the parts that share an interlock with it
    question = ""
    max_on = since = limit = 0  # in milliseconds; `limit` counts from the tick `since`
    timer: "Any" = None
    on = busy = False

    def update(self, reading: "Reading | str") -> None:
        self.reading = reading
        if _differs(self.announced, reading, self.threshold):
            self.changed = self.announced is not None
            self.announced = reading

    def report(self) -> "Reading":
        if isinstance(self.reading, str):
            from chipmcp import ToolError

            raise ToolError("%s failed (%s). Check its wiring." % (self.id, self.reading))
        return dict(self.reading, uri="device://sensors/" + self.id, unit=self.unit)

    def read(self) -> "Any":
        return self.fresh() if self.sample else self.report()

    async def fresh(self) -> "Reading":
        """The answer comes from a measurement that began after the question."""
        if self.measuring:
            await self.measuring.wait()
        await self.poll().wait()
        return self.report()

    def poll(self) -> "Any":
        # A task of its own serves all who wait, and ends properly even if they give up.
        if not self.measuring:
            done = asyncio.Event()
            asyncio.create_task(self.measure(done))
            self.measuring, self.until_poll = done, self.interval
        return self.measuring

    async def measure(self, done: "Any") -> None:
        reading = "MemoryError"
        try:
            result = self.sample()
            reading = await result if hasattr(result, "send") else result
        except Exception as error:
            reading = "%s: %s" % (type(error).__name__, error)
        finally:
            self.measuring = None
            done.set()
            self.update(reading)

    def set(self, ctx: "Any", **arguments: "Any") -> "Any":
        """The tool. Switching off loads no code and waits for nothing."""
        seconds = arguments.pop("seconds", None)
        for name in self.active:
            if arguments[name]:
                from chipmcp.heap import load

                guards = globals().get("_guards") or load(__name__, "_guards")
                return guards.switch_on(self, ctx, arguments, seconds)
        return self.drive(arguments)

    def drive(self, arguments: "Any", arm: "Any" = None, seconds: "Any" = None) -> "Reading":
        self.busy = True  # the timer's callback could come between any two of these lines
        try:
            if arm:
                arm(self, seconds)  # first, so that the output is never on unwatched
            self.apply(**arguments)
        except BaseException:
            self.apply()
            raise
        finally:
            self.busy = False
        return self.report()

    def apply(self, **arguments: "Any") -> None:
        """Drive the output past the guards. With no arguments, that is off."""
        reading = self.write(**arguments)
        self.on = bool(reading.get("on", reading["value"]))
        if self.timer and not (self.on and self.limit):
            self.timer.deinit()
            self.timer = None
        self.update(reading)

    def expire(self, timer: "Any") -> None:
        """The timer's callback. It switches off at the last check before the limit."""
        if self.timer and not self.busy:
            if time.ticks_diff(time.ticks_ms(), self.since) + CHECK_MS > self.limit:
                self.apply()
                reason = "max_on reached" if self.limit == self.max_on else "time is up"
                action_log.record("device", self.id + " off", reason)


def _differs(old: "Any", new: "Any", threshold: float) -> bool:
    if threshold and type(old) in (int, float) and type(new) in (int, float):
        return abs(old - new) * 1.001 >= threshold  # 0.3 - 0.2 is under 0.1
    if isinstance(old, dict) and isinstance(new, dict) and len(old) == len(new):
        for key in new:
            if _differs(old.get(key), new[key], threshold):
                return True
        return False
    return old != new


async def watch() -> None:
    """Poll the sensors, and announce changes. One within `min_interval` waits for its end."""
    while True:
        try:
            await asyncio.sleep(STEP_MS / 1000)
            for part in system.parts.values():
                if part.until_poll:
                    part.until_poll -= 1
                if part.sample and not part.until_poll:
                    part.poll()
                if part.quiet:
                    part.quiet -= 1
                if part.changed and not part.quiet:
                    uri = "device://sensors/" + part.id
                    part.quiet, part.changed = part.min_interval, False
                    system.server.resource_updated(uri)
        except MemoryError:
            pass  # what was missed is still due at the next step


def make_safe(parts: "list[dict[str, Any]]") -> None:
    """Switch every output off, even if one of them fails."""
    failure = None
    for part in parts:
        try:
            if "output" in part:
                if "write" not in part:
                    part["write"] = connect(part)
                part["write"]()
        except Exception as error:
            failure = error
    if failure:
        raise failure


def connect(part: "dict[str, Any]", *arguments: "Any") -> "Any":
    """Load the part's type, and open its hardware."""
    module = __import__(__name__ + "." + part["type"], None, None, ("connect",))
    return module.connect(*arguments, **part["settings"])


def install(server: "Server", parts: "list[dict[str, Any]]") -> "list[str]":
    """Offer the parts, after make_safe, and return their ids."""
    from firmware.parts._setup import install

    return install(server, parts)
