"""Takes the middle one of three pings, since a stray echo or a callback can spoil any one.

Only the echo holds up the event loop, for 6 ms a metre. A pin's callback could not time it: this
chip runs those between bytecodes, and each millisecond of delay would be 17 cm.
"""

import asyncio
import time

from machine import Pin, time_pulse_us
from micropython import const

from firmware.parts.sensor import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

_REST_MS = const(60)  # for the last ping to die away
_LONGEST_US = const(24000)  # a little over four metres
_US_PER_CM = const(58)


def connect(trigger: int, echo: int, span: "list[float] | None") -> "Sample":
    sender, receiver = Pin(trigger, Pin.OUT, value=0), Pin(echo, Pin.IN)

    async def sample() -> "Reading":
        times = []
        for _ in range(3):
            await asyncio.sleep_ms(_REST_MS)
            times.append(_ping(sender, receiver))
        middle = sorted(times)[1]
        if middle < 0:
            raise OSError("no echo")
        distance = within(round(middle / _US_PER_CM, 1), 2, 400)
        if not span:
            return {"value": distance}
        empty, full = span
        level = (empty - distance) * 100 / (empty - full)
        return {"value": round(min(max(level, 0.0), 100.0), 1), "distance": distance}

    return sample


def _ping(sender: Pin, receiver: Pin) -> int:
    """The echo's length in microseconds, or less than 0."""
    if receiver.value():  # it still waits for an echo, and the rest of that would pass for one
        return -1
    sender.on()
    time.sleep_us(10)
    sender.off()
    return time_pulse_us(receiver, 1, _LONGEST_US)
