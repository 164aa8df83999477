"""A strip or ring of WS2812 pixels, or SK6812 ones whose white stays dark."""

from machine import Pin
from micropython import const
from neopixel import NeoPixel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ON_COMPUTER = const(False)


def connect(pin: int, count: int, rgbw: bool) -> "Any":
    strip = NeoPixel(Pin(pin, Pin.OUT, value=0), count, 3 + rgbw)
    lit = 0  # a bit for each pixel

    def write(red: int = 0, green: int = 0, blue: int = 0, pixel: "int | None" = None) -> "Any":
        nonlocal lit
        if pixel is None:
            strip.fill((red, green, blue, 0))
            bits = (1 << count) - 1
        else:
            strip[pixel] = (red, green, blue, 0)
            bits = 1 << pixel
        strip.write()
        lit = lit | bits if red or green or blue else lit & ~bits
        return {"value": lit != 0, "red": red, "green": green, "blue": blue}

    return write


if _ON_COMPUTER:

    def describe(part: "Any") -> None:
        part.pin("pin", "output")
        part.flag("rgbw", False)
        count = part.integer("count", 1, 1, 1024)
        colours = ["red", "green", "blue"]
        for colour in colours:
            part.argument("Int", colour, "", min=0, max=255)
        if count > 1:
            part.argument("Int", "pixel", "Omit for all", min=0, max=count - 1, default=None)
        reads = "whether {id} is lit, and the colour last set"
        part.output("Set the colour of {id}; 0, 0, 0 is off.", reads, colours, harmless=True)
