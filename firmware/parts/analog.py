"""A voltage, scaled to the unit of the sensor that gives it."""

from machine import ADC, Pin
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ON_COMPUTER = const(False)


def connect(pin: int, scale: float, offset: float, decimals: int) -> "Any":
    adc = ADC(Pin(pin), atten=ADC.ATTN_11DB)

    def sample() -> "Any":
        microvolts = 0
        for _ in range(8):  # the converter is noisy
            microvolts += adc.read_uv()
        return {"value": round(microvolts / 8e6 * scale + offset, decimals)}

    return sample


if _ON_COMPUTER:

    def describe(part: "Any") -> None:
        import math

        part.pin("pin", "analog")
        scale, offset = part.number("scale", 1), part.number("offset", 0)
        if not scale:
            part.refuse("scale", "must not be 0")
        unit = part.label("unit", "V" if (scale, offset) == (1, 0) else "")
        low, high = sorted((offset, offset + 3.3 * scale))
        span = high - low
        part.integer("decimals", min(6, max(0, 3 - math.floor(math.log10(span)))), 0, 6)
        part.sensor(f"{{id}}, {low:g} to {high:g}", unit, threshold=span / 100, interval="1s")
