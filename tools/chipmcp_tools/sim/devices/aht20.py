"""Aosong's AHT20, of the kind that has to be told to load its calibration."""

from chipmcp_tools.sim.devices.base import Chip, counts, with_crc

BUSY, CALIBRATED = 0x80, 0x08
FULL_SCALE = 2**20 - 1


class Aht20(Chip):
    quantities = {"DEGC": 21.5, "HUMIDITY": 45}

    def power_up(self) -> None:
        super().power_up()
        self._status, self._result = 0x10, 0

    def obey(self, data: bytes) -> None:
        if data == b"\xbe\x08\x00":
            self._status |= CALIBRATED
        elif data == b"\xac\x33\x00":
            self.start(0.08, self._finish)
        elif data == b"\xba":
            self.power_up()

    def answer(self, size: int) -> bytes:
        return with_crc(bytes([self._status | BUSY * self.is_busy]) + self._result.to_bytes(5))

    def _finish(self) -> None:
        celsius, humidity = self.values
        temperature = counts((celsius + 50) / 200, FULL_SCALE)
        self._result = counts(humidity / 100, FULL_SCALE) << 20 | temperature
