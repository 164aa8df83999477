"""Rohm's BH1750, measuring once at high resolution."""

from chipmcp_tools.sim.devices.base import Chip, counts

USUAL_EXPOSURE = 69


class Bh1750(Chip):
    quantities = {"LUX": 500}

    def power_up(self) -> None:
        super().power_up()
        self._exposure, self._result = USUAL_EXPOSURE, 0

    def obey(self, data: bytes) -> None:
        command = data[0]
        if command >> 3 == 0b01000:
            self._exposure = (command & 7) << 5 | self._exposure & 31
        elif command >> 5 == 0b011:
            self._exposure = self._exposure & ~31 | command & 31
        elif command == 0x20:
            self.start(0.18 * self._exposure / USUAL_EXPOSURE, self._finish)

    def answer(self, size: int) -> bytes:
        return self._result.to_bytes(2)

    def _finish(self) -> None:
        exposed = self.values[0] * 1.2 * self._exposure / USUAL_EXPOSURE
        self._result = counts(exposed / 0xFFFF, 0xFFFF)
