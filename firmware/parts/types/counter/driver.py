"""Counts falling edges in one of the chip's counters, or else in the pin's callback."""

import time

import machine
from machine import Pin
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

_WRAP = const(0x1FFFFFFF)  # so that the callback's count stays a small integer


def connect(
    pin: int, pull: str, debounce: int, counter: "int | None", scale: float, per: int, window: int
) -> "Sample":
    line = Pin(pin, Pin.IN, {"up": Pin.PULL_UP, "down": Pin.PULL_DOWN, "none": 0}[pull])
    if counter is None:
        edges = Edges(line, debounce)
    else:
        edges = machine.Counter(counter, line, edge=machine.Counter.FALLING, filter_ns=10000)
    since, earlier, total, rate = time.ticks_ms(), 0, 0, 0

    def sample() -> "Reading":
        nonlocal since, earlier, total, rate
        total += (edges.value() - total) & _WRAP
        now = time.ticks_ms()
        elapsed = time.ticks_diff(now, since)
        if elapsed >= window:
            rate = float("%.4g" % ((total - earlier) * scale * (per / elapsed)))
            since, earlier = now, total
        value = total * scale
        return {"value": value if type(value) is int else float("%.7g" % value), "rate": rate}

    return sample


class Edges:
    def __init__(self, line: Pin, debounce: int) -> None:
        self.debounce = debounce
        self.level = line.value()
        self.since = time.ticks_add(time.ticks_ms(), -debounce)
        self.count = 0
        if debounce:
            line.irq(self.check)
        else:
            line.irq(self.add, Pin.IRQ_FALLING)

    def check(self, line: Pin) -> None:
        """The first edge after a quiet spell at the high level is a fall. The rest is chatter."""
        now = time.ticks_ms()
        if self.level and not 0 <= time.ticks_diff(now, self.since) < self.debounce:
            self.add(line)
        self.level = line.value()
        self.since = now

    def add(self, line: Pin) -> None:
        self.count = (self.count + 1) & _WRAP

    def value(self) -> int:
        return self.count
