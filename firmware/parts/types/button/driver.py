"""Believes a level once it has lasted for `debounce`. Presses count while a handler blocks."""

import time

from machine import Pin

from firmware import ticker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample


def connect(pin: int, pull: str, active_low: bool, debounce: int) -> "Sample":
    line = Pin(pin, Pin.IN, {"up": Pin.PULL_UP, "down": Pin.PULL_DOWN, "none": 0}[pull])
    button = Button(line, active_low, debounce)
    check = button.check
    line.irq(check)  # for the time of an edge, and for a press between two ticks
    ticker.add(check)
    return button.sample


class Button:
    def __init__(self, line: Pin, active_low: bool, debounce: int) -> None:
        self.line = line
        self.active_low = active_low
        self.debounce = debounce
        self.level = self.pressed = line.value() != active_low  # held at boot is not a press
        self.since = self.presses = 0
        self.reading = {"value": self.pressed, "presses": 0}

    def check(self, pin: "Pin | None" = None) -> None:
        now = time.ticks_ms()
        if self.level != self.pressed and time.ticks_diff(now, self.since) >= self.debounce:
            self.pressed = self.level
            if self.pressed:
                self.presses += 1
        level = self.line.value() != self.active_low
        if level != self.level:
            self.level = level
            self.since = now

    def sample(self) -> "Reading":
        if self.reading["value"] != self.pressed or self.reading["presses"] != self.presses:
            self.reading = {"value": self.pressed, "presses": self.presses}
        return self.reading
