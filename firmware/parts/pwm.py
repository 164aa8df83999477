"""A dimmed light, a fan or a motor driver."""

from machine import PWM, Pin
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ON_COMPUTER = const(False)


def connect(pin: int, frequency: int, active_low: bool) -> "Any":
    line = Pin(pin, Pin.OUT, value=active_low)
    pwm = PWM(line, freq=frequency, duty_u16=0, invert=active_low)  # the default is half duty

    def write(percent: float = 0) -> "Any":
        pwm.duty_u16(round(percent * 655.35))
        return {"value": percent}

    return write


if _ON_COMPUTER:

    def describe(part: "Any") -> None:
        part.pin("pin", "output")
        part.pwm(part.integer("frequency", 1000, 1, 1_000_000))
        part.flag("active_low", False)
        part.argument("Float", "percent", "Duty in %; 0 is off", min=0, max=100)
        part.output("Set the power of {id}.", "the power of {id}, 0 to 100", ["percent"], unit="%")
