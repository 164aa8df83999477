"""Shows the status on an SSD1306 over I2C, one 8-pixel row at a time to spare a frame buffer."""

from framebuf import MONO_VLSB, FrameBuffer
from machine import I2C, Pin

from firmware import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Screen:
    def __init__(self, wiring: "dict[str, int]") -> None:
        self.bus = I2C(0, sda=Pin(wiring["sda"]), scl=Pin(wiring["scl"]), freq=400000)
        self.address = wiring["address"]
        self.width, self.height = wiring["width"], wiring["height"]

    def show(self, state: "dict[str, Any]") -> None:
        self._configure(state["brightness"])
        lines = [
            "SAFE MODE" if system.safe_mode else system.name,
            system.address or "no network",
            "Vol %d Bri %d" % (state["volume"], state["brightness"]),
            "Colour #%02X%02X%02X" % tuple(state["rgb"]),
        ]
        lit = int(state["theme"] == "light")
        packet = bytearray(1 + self.width)
        packet[0] = 0x40  # pixel data follows
        canvas = FrameBuffer(memoryview(packet)[1:], self.width, 8, MONO_VLSB)
        pitch = max(8, self.height // len(lines))
        for top in range(0, self.height, 8):
            canvas.fill(lit)
            for number, line in enumerate(lines):
                canvas.text(line, 0, number * pitch + (pitch - 8) // 2 - top, 1 - lit)
            self.bus.writeto(self.address, packet)

    def _configure(self, brightness: int) -> None:
        """Sent with every picture, so a screen that lost power or was plugged in late recovers."""
        left = (128 - self.width) // 2  # narrow glass sits in the middle of the 128 columns
        # fmt: off
        commands = (
            0x00,                                  # commands follow
            0x8D, 0x14,                            # charge pump on
            0xA8, self.height - 1,                 # rows in use
            0xDA, 0x02 if self.width > 2 * self.height else 0x12,  # how the rows are wired
            0xA1, 0xC8,                            # origin at the top left
            0x20, 0x00,                            # data runs along a page, then to the next
            0x21, left, left + self.width - 1,     # columns
            0x22, 0, self.height // 8 - 1,         # pages
            0x81, brightness * 255 // 100,         # contrast
            0xAF if brightness else 0xAE,          # on or off: contrast 0 still glows
        )
        # fmt: on
        self.bus.writeto(self.address, bytes(commands))
