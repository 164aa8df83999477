"""A part that is asked for its reading: at each read, and every `interval` to notice changes."""

import asyncio

from micropython import const

from firmware import parts
from firmware.parts.part import RECONNECT_MS, Part, failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from typing import Any

    from firmware.parts.part import Reading

    Sample = Callable[[], Reading | Awaitable[Reading]]

_PATIENCE_MS = const(15000)  # after which the last reading is stale, and the sensor has failed
_AT_ONCE = const(4)  # measurements, since each holds a task and its driver's frames
_LONGEST_WAIT = const(200)  # steps, after which one begins all the same

measuring: "dict[Sensor, asyncio.Task[None]]" = {}


class Sensor(Part):
    interval = 0  # 0 for an input, which gives the same object until something changes
    threshold = 0.0
    min_interval = 1000

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.due = 0  # until the next poll; while it measures, until it has taken too long
        parts.connecting.connect(self)
        self.announced = self.reading

    def step(self, elapsed: int) -> None:
        if self in measuring:
            self.due -= min(elapsed, 1000)  # a loop that was held up is not the sensor's fault
            if self.due <= 0:
                measuring.pop(self).cancel()
                self.take("it does not answer")
        elif self.due > elapsed:
            self.due -= elapsed
        else:
            self.due = min(self.due - 1, 0)  # below zero, it counts the steps that it has waited
            self.poll()
        Part.step(self, elapsed)  # super() would cost more than all the rest

    def poll(self) -> bool:
        """Take a reading, or begin to. False if that has to wait for other measurements."""
        if self in measuring:
            return True
        try:
            is_open = self.driver or parts.connecting.connect(self)
            result: "Any" = self.driver() if is_open else self.reading
        except Exception as error:
            result = failure(error)
        if type(result) is dict or not hasattr(result, "send"):
            self.take(result)
        elif len(measuring) < _AT_ONCE or self.due < -_LONGEST_WAIT:
            # A task of its own serves all who wait, and ends properly even if they give up.
            measuring[self] = asyncio.create_task(self.measure(result))
            self.due = _PATIENCE_MS
        else:
            result.close()
            return False
        return True

    def ask_paged_driver(self) -> "Awaitable[Reading]":
        return parts.i2c.sample(self.id)

    async def measure(self, pending: "Awaitable[Reading]") -> None:
        try:
            reading = await pending
        except Exception as error:
            reading = failure(error)
        del measuring[self], pending  # those who waited keep this frame, but not the driver
        self.take(reading)

    def take(self, reading: "Reading | str") -> None:
        self.due = self.interval if self.driver else RECONNECT_MS
        if reading is not self.reading:
            self.reading, last = reading, self.announced
            is_changed = _differs(last, reading, self.threshold)
            if is_changed:
                self.announced = reading
            self.note(is_changed and last != "")  # the first reading is no change


def _differs(old: object, new: object, threshold: float) -> bool:
    if threshold and isinstance(old, (int, float)) and isinstance(new, (int, float)):
        return abs(old - new) * 1.001 >= threshold  # 0.3 - 0.2 is under 0.1
    if isinstance(old, dict) and isinstance(new, dict) and len(old) == len(new):
        for key in new:
            if _differs(old.get(key), new[key], threshold):
                return True
        return False
    return old != new


def within(value: float, low: float, high: float) -> float:
    """For drivers: a reading outside the sensor's range is a failure, never a value."""
    if not low <= value <= high:
        raise ValueError("%g is an impossible reading" % value)
    return value
