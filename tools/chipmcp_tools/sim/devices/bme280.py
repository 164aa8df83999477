"""Bosch's BME280 and BMP280, in forced mode.

The raw numbers come from searching the datasheet's integer formulas backwards. The driver uses its
floating-point ones, so each is a check on the other.
"""

import bisect
import struct
from collections.abc import Callable

from chipmcp_tools.sim.devices.base import Chip

# The BMP280 datasheet's worked example, and humidity figures of the usual size.
T1, T2, T3 = 27504, 26435, -1000
P1, P2, P3, P4, P5, P6, P7, P8, P9 = 36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000
H1, H2, H3, H4, H5, H6 = 75, 362, 0, 313, 50, 30

ID, RESET, CTRL_HUM, STATUS, CTRL_MEAS, CONFIG, RESULTS = 0xD0, 0xE0, 0xF2, 0xF3, 0xF4, 0xF5, 0xF7
SKIPPED = bytes.fromhex("800000 800000 8000")
MEASURING = 0x08
SECONDS = 0.0093  # with one sample of each quantity


class Bme280(Chip):
    keys = (*Chip.keys, "model")
    quantities = {"DEGC": 21.5, "HUMIDITY": 45, "HPA": 1013.25}

    def power_up(self) -> None:
        super().power_up()
        self._pointer = 0
        self._memory = memory = bytearray(256)
        memory[ID] = 0x60 if self.settings["model"] == "bme280" else 0x58
        trim = T1, T2, T3, P1, P2, P3, P4, P5, P6, P7, P8, P9
        struct.pack_into("<HhhHhhhhhhhhxB", memory, 0x88, *trim, H1)
        nibbles = (H5 & 15) << 4 | H4 & 15
        struct.pack_into("<hBbBbb", memory, 0xE1, H2, H3, H4 >> 4, nibbles, H5 >> 4, H6)
        memory[RESULTS : RESULTS + 8] = SKIPPED

    def obey(self, data: bytes) -> None:
        """Writes come in pairs of a register and its value."""
        self._pointer = data[0]
        for register, value in zip(data[::2], data[1::2]):
            if (register, value) == (RESET, 0xB6):
                self.power_up()
            elif register in (CTRL_HUM, CTRL_MEAS, CONFIG):
                self._memory[register] = value
            if register == CTRL_MEAS and value & 3:
                self._memory[STATUS] = MEASURING
                self.start(SECONDS, self._finish)

    def answer(self, size: int) -> bytes:
        return bytes(self._memory[self._pointer : self._pointer + size])

    def _finish(self) -> None:
        celsius, humidity, hectopascals = self.values
        memory, control = self._memory, self._memory[CTRL_MEAS]
        raw = _search(_fine, celsius * 5120, 20)
        fine = _fine(raw)
        results = bytearray(SKIPPED)
        if control & 0x1C:
            pressure = _search(lambda raw: -_pressure(raw, fine), -hectopascals * 25600, 20)
            results[:3] = (pressure << 4).to_bytes(3)
        if control & 0xE0:
            results[3:6] = (raw << 4).to_bytes(3)
        if memory[CTRL_HUM] & 7 and memory[ID] == 0x60:
            results[6:] = _search(lambda raw: _humidity(raw, fine), humidity * 1024, 16).to_bytes(2)
        memory[RESULTS : RESULTS + 8] = results
        memory[STATUS] = 0
        if control & 3 == 3:  # normal mode, in which it goes on measuring
            self.start(SECONDS, self._finish)
        else:
            memory[CTRL_MEAS] &= ~3


def _search(rising: Callable[[int], int], wanted: float, bits: int) -> int:
    return bisect.bisect_left(range(2**bits - 1), wanted, key=rising)


def _fine(raw: int) -> int:
    """In 5120ths of a degree."""
    return (((raw >> 3) - 2 * T1) * T2 >> 11) + ((((raw >> 4) - T1) ** 2 >> 12) * T3 >> 14)


def _pressure(raw: int, fine: int) -> int:
    """In 256ths of a pascal."""
    x = fine - 128000
    offset = x * x * P6 + (x * P5 << 17) + (P4 << 35)
    gain = ((1 << 47) + (x * x * P3 >> 8) + (x * P2 << 12)) * P1 >> 33
    linear = ((1048576 - raw << 31) - offset) * 3125 // gain
    return (linear + (P9 * (linear >> 13) ** 2 >> 25) + (P8 * linear >> 19) >> 8) + (P7 << 4)


def _humidity(raw: int, fine: int) -> int:
    """In 1024ths of a percent."""
    x = fine - 76800
    gain = (((x * H6 >> 10) * ((x * H3 >> 11) + 32768) >> 10) + 2097152) * H2 + 8192 >> 14
    linear = ((raw << 14) - (H4 << 20) - H5 * x + 16384 >> 15) * gain
    return linear - (((linear >> 15) ** 2 >> 7) * H1 >> 4) >> 12
