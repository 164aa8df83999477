"""`machine.ADC`: an ideal converter of the voltage that the user sets."""

import errno
from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.standins.base import StandIn, integer
from chipmcp_tools.sim.standins.pin import wire_of

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

FULL_SCALE_VOLTS = (1.1, 1.5, 2.2, 3.3)
DEFAULT_VOLTS = 1.65
INVALID_ARG = -258
LEAKED_BYTES = 40  # by ESP-IDF, at each attempt to set up a calibration that the chip lacks


class ADC(StandIn):
    ATTN_0DB, ATTN_2_5DB, ATTN_6DB, ATTN_11DB = range(4)
    WIDTH_12BIT = 12

    def __init__(self, board: "Board", pin: Any, /, **kwargs: Any) -> None:
        super().__init__(board)
        self._wire = wire_of(board, pin)
        self._shares_radio = self._wire.number in board.peripherals.adc2
        if self._wire.number not in board.chip.analog and not self._shares_radio:
            raise ValueError("invalid pin")
        self.init(**kwargs)

    def init(self, *, atten: Any = ATTN_11DB) -> None:
        self.atten(atten)
        self._bits = max(self._board.peripherals.adc_widths)

    def atten(self, attenuation: Any, /) -> None:
        if integer(attenuation) not in range(4):
            raise ValueError("invalid attenuation")
        self._full_scale = FULL_SCALE_VOLTS[attenuation]

    def width(self, bits: Any, /) -> None:
        if integer(bits) not in self._board.peripherals.adc_widths:
            raise ValueError("invalid bit-width")
        self._bits = bits

    def read_uv(self) -> int:
        if not self._board.is_adc_calibrated:
            self._board.network_memory.leaked += LEAKED_BYTES
            raise OSError(INVALID_ARG, "ESP_ERR_INVALID_ARG")
        return self._microvolts()

    def _microvolts(self) -> int:
        if self._wire.fault or (self._shares_radio and self._board.wifi.active):
            raise OSError(errno.ETIMEDOUT, "ESP_ERR_TIMEOUT")
        volts = self._wire.values[0] if self._wire.values else DEFAULT_VOLTS
        return round(min(max(volts, 0), self._full_scale) * 1000) * 1000

    def read(self) -> int:
        return round(self._microvolts() / 1e6 / self._full_scale * (2**self._bits - 1))

    def read_u16(self) -> int:
        raw = self.read()
        return raw << (16 - self._bits) | raw >> (2 * self._bits - 16)
