"""Follows the two lines in one of the chip's counters, or else in the pins' callbacks."""

import machine
from machine import Pin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample


def connect(a: int, b: int, pull: str, counter: "int | None", edges: int) -> "Sample":
    resistor = {"up": Pin.PULL_UP, "down": Pin.PULL_DOWN, "none": 0}[pull]
    lines = Pin(a, Pin.IN, resistor), Pin(b, Pin.IN, resistor)
    if counter is None:
        decoder = Decoder(*lines)
    else:
        decoder = machine.Encoder(counter, *lines, phases=4, filter_ns=10000)
    reading = {"value": 0}

    def sample() -> "Reading":
        nonlocal reading
        position = (decoder.value() + edges // 2) // edges  # it changes between two clicks
        if position != reading["value"]:
            reading = {"value": position}
        return reading

    return sample


class Decoder:
    """Counts up while a leads b. A contact that chatters counts up and down again."""

    def __init__(self, a: Pin, b: Pin) -> None:
        self.a, self.b = a, b
        self.phase = self.read()
        self.count = self.direction = 0
        a.irq(self.check)
        b.irq(self.check)

    def read(self) -> int:
        """The quarter of their cycle that the lines are in."""
        b = self.b.value()
        return b << 1 | self.a.value() ^ b

    def check(self, line: Pin) -> None:
        phase = self.read()
        moved = (phase - self.phase) & 3
        self.phase = phase
        if moved & 1:
            self.direction = 2 - moved
            self.count += self.direction
        elif moved:  # this call came an edge late, so the knob has kept on turning
            self.count += 2 * self.direction

    def value(self) -> int:
        return self.count
