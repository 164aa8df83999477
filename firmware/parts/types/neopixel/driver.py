"""Colours one pixel or all of them, and remembers which are lit."""

from machine import Pin
from neopixel import NeoPixel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.guards import Write
    from firmware.parts.part import Reading

_OFF = {"value": False, "red": 0, "green": 0, "blue": 0}


def connect(pin: int, count: int, rgbw: bool) -> "Write":
    return Strip(NeoPixel(Pin(pin, Pin.OUT, value=0), count, 4 if rgbw else 3)).write


class Strip:
    def __init__(self, pixels: NeoPixel) -> None:
        self.pixels = pixels
        self.lit = 0  # a bit for each pixel
        self.reading: "Reading" = _OFF

    def write(
        self, red: int = 0, green: int = 0, blue: int = 0, pixel: "int | None" = None
    ) -> "Reading":
        if red or green or blue or pixel is not None:
            return self.paint(red, green, blue, pixel)
        self.pixels.fill((0, 0, 0, 0))
        self.pixels.write()
        self.lit = 0
        return _OFF

    def paint(self, red: int, green: int, blue: int, pixel: "int | None") -> "Reading":
        if pixel is None:
            self.pixels.fill((red, green, blue, 0))
            bits = (1 << len(self.pixels)) - 1
        else:
            self.pixels[pixel] = (red, green, blue, 0)
            bits = 1 << pixel
        self.pixels.write()
        if red or green or blue:
            self.lit |= bits
            self.reading = {"value": True, "red": red, "green": green, "blue": blue}
        else:
            self.lit &= ~bits
        return self.reading if self.lit else _OFF
