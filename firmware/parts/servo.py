"""A hobby servo. It gets no pulses until it is given an angle, so it does not jerk at boot."""

from machine import PWM, Pin
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ON_COMPUTER = const(False)


def connect(pin: int, min_angle: float, max_angle: float, min_us: int, max_us: int) -> "Any":
    pwm = PWM(Pin(pin, Pin.OUT, value=0), freq=50, duty_u16=0)
    slope = (max_us - min_us) / (max_angle - min_angle)

    def write(angle: float = 0, hold: bool = False) -> "Any":
        pwm.duty_ns(round(1000 * (min_us + (angle - min_angle) * slope)) if hold else 0)
        return {"value": angle if hold else None, "on": hold}

    return write


if _ON_COMPUTER:

    def describe(part: "Any") -> None:
        part.pin("pin", "output")
        part.pwm(50)
        low, high = part.number("min_angle", 0), part.number("max_angle", 180)
        if low >= high:
            part.refuse("max_angle", "must be above min_angle")
        if part.integer("min_us", 1000, 300, 3000) == part.integer("max_us", 2000, 300, 3000):
            part.refuse("max_us", "must differ from min_us")
        part.argument("Float", "angle", "Degrees", min=low, max=high)
        part.argument("Bool", "hold", "false switches it off; give any angle", default=True)
        reads = f"the angle last sent to {{id}} (null while off), {low:g} to {high:g}"
        part.output("Turn the servo {id}.", reads, active=["hold"], unit="°")
