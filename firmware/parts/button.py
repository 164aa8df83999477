"""A button, a float switch or a door contact. Presses count even while a handler blocks."""

from machine import Pin, Timer
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ON_COMPUTER = const(False)


def connect(update: "Any", pin: int, pull: str, active_low: bool, debounce: int) -> None:
    line = Pin(pin, Pin.IN, {"up": Pin.PULL_UP, "down": Pin.PULL_DOWN, "none": 0}[pull])
    timer = Timer(-1)
    pressed, presses = True, 0  # held at boot is not a press

    def settled(_: "Any") -> None:
        nonlocal pressed, presses
        timer.deinit()  # it is periodic, because the chip may drop a callback
        before, pressed = pressed, line.value() != active_low
        presses += pressed and not before
        update({"value": pressed, "presses": presses})

    line.irq(lambda _: timer.init(period=debounce, callback=settled))
    settled(None)


if _ON_COMPUTER:

    def describe(part: "Any") -> None:
        pin = part.pin("pin", "input")
        pull = part.choice("pull", "up", ("up", "down", "none"))
        if pull != "none" and pin in part.chip.input_only:
            part.refuse("pull", f'must be "none": GPIO {pin} has no resistor inside, so add one')
        part.flag("active_low", pull != "down")
        part.duration("debounce", "20ms", "1ms", "5s")
        part.input("whether {id} is pressed, and its presses since boot")
