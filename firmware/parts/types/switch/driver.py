"""Holds a pin high or low."""

from machine import Pin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.guards import Write
    from firmware.parts.part import Reading

_ON = {"value": True}
_OFF = {"value": False}


def connect(pin: int, active_low: bool) -> "Write":
    line = Pin(pin, Pin.OUT, value=active_low)  # the level is latched before the pin is driven

    # Defaults take a third of the heap that captured variables would, and switches are many.
    def write(on: bool = False, line: Pin = line, active_low: bool = active_low) -> "Reading":
        line.value(on != active_low)
        return _ON if on else _OFF

    return write
