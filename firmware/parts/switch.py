"""A relay, a transistor or an LED: on or off."""

from machine import Pin
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ON_COMPUTER = const(False)


def connect(pin: int, active_low: bool) -> "Any":
    line = Pin(pin, Pin.OUT, value=active_low)  # the level is latched before the pin is driven

    def write(on: bool = False) -> "Any":
        line.value(on != active_low)
        return {"value": on}

    return write


if _ON_COMPUTER:

    def describe(part: "Any") -> None:
        part.pin("pin", "output")
        part.flag("active_low", False)
        part.argument("Bool", "on", "true for on, false for off")
        part.output("Switch {id} on or off.", "whether {id} is on", active=["on"], timed=True)
