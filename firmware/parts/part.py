"""What all parts share: a driver, the latest reading, and telling subscribers of a change."""

import asyncio
import time

from micropython import const

from firmware import parts, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from firmware.parts.conditions import Comparison

    Reading = Mapping[str, object]  # has "value". Once made, it is never changed

_STEP_MS = const(50)
RECONNECT_MS = 10000
URI = "device://sensors/"

steppers: "list[Any]" = []  # the parts, then whatever else has a `step` that follows them
observers: "list[Callable[[Part], None]]" = []  # each is called at every new reading
taken = 0  # moves with every new reading
_untold: "list[Part]" = []


class Part:
    # Each attribute of an instance costs heap, so it stores only what differs from its class's.
    min_interval = 100  # times are milliseconds

    def __init__(self, id: str) -> None:
        self.id = id
        self.driver: "Any" = None  # what the type's `connect` returned
        self.reading: "Reading | str" = ""  # the latest, or the text of a failure
        self.quiet = 0  # what is left of min_interval

    def note(self, is_news: bool) -> None:
        """Follows each new reading."""
        global taken
        taken = (taken + 1) & 0xFFFFFF
        if is_news and self not in _untold:
            _untold.append(self)
        for observer in observers:
            observer(self)

    def step(self, elapsed: int) -> None:
        if self.quiet > 0:
            self.quiet -= elapsed
        if self in _untold and self.quiet <= 0:
            self.quiet = self.min_interval
            _untold.remove(self)
            system.server.resource_updated(URI + self.id)
            system.server.resource_updated("device://sensors/_all")
            for id, listener in parts.listeners:
                if id == self.id:
                    parts.api.tell(listener, id)


def failure(error: Exception) -> str:
    return "%s: %s" % (type(error).__name__, error)


def holds(condition: "Sequence[Comparison]") -> "bool | None":
    """By the latest readings. None if any of its parts has failed, or has none yet."""
    verdict = True
    for id, field, operator, wanted in condition:
        value = _latest(id, field)
        if value is None:
            return None
        verdict = verdict and _compares(value, operator, wanted)
    return verdict


def _latest(id: str, field: str) -> "Any":
    reading = system.parts[id].reading if id in system.parts else None
    return reading.get(field) if isinstance(reading, dict) else None


def _compares(value: float, operator: str, wanted: float) -> bool:
    if operator == "!=":
        return value != wanted
    return ("=" if value == wanted else "<" if value < wanted else ">") in operator


async def watch() -> None:
    """Give each part its turn. A step in which nothing is due allocates nothing."""
    last = time.ticks_ms()
    while True:
        await asyncio.sleep_ms(_STEP_MS)
        now = time.ticks_ms()
        elapsed = time.ticks_diff(now, last)
        last = now
        for each in steppers:
            try:
                each.step(elapsed)
            except MemoryError:
                pass  # a lost notification or log entry is no reason to restart the board
