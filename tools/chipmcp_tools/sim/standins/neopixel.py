"""The `neopixel` module."""

from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.standins.base import Module, StandIn, integer
from chipmcp_tools.sim.standins.pin import Pin, pin_object

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board


class NeoPixel(StandIn):
    def __init__(self, board: "Board", /, pin: Any, n: Any, bpp: Any = 3, timing: Any = 1) -> None:
        super().__init__(board)
        self.pin, self.n, self.bpp = pin_object(pin), integer(n), integer(bpp)
        self._colours = [(0,) * bpp] * n
        self.pin.init(Pin.OUT)

    def __len__(self) -> int:
        return self.n

    def __getitem__(self, index: Any) -> tuple[int, ...]:
        return self._colours[integer(index)]

    def __setitem__(self, index: Any, colour: Any) -> None:
        self._colours[integer(index)] = self._channels(colour)

    def fill(self, v: Any) -> None:
        self._colours = [self._channels(v)] * self.n

    def write(self) -> None:
        self._board.record_change("neopixel", pin=self.pin._wire.number, colours=self._colours[:])

    def _channels(self, colour: Any) -> tuple[int, ...]:
        # MicroPython's bytearray keeps the low byte of a number that is too large.
        return tuple(integer(colour[channel]) % 256 for channel in range(self.bpp))


class NeoPixelModule(Module):
    NeoPixel = NeoPixel
