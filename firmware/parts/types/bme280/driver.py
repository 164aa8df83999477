"""Forces one measurement, and applies the datasheet's floating-point formulas.

The calibration is read each time, so a chip that lost power or was swapped needs no set-up.
"""

import asyncio
import struct

from micropython import const

from firmware.parts.i2c import Chip
from firmware.parts.sensor import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

PAGEABLE = True  # it keeps no state, so it may be dropped and connected again

_CALIBRATION = const(0x88)
_ID = const(0xD0)
_HUMIDITY_CALIBRATION = const(0xE1)
_CONTROL = const(0xF4)
_RESULTS = const(0xF7)
# Registers, each with its value: asleep, no filter, one sample of each quantity, and go.
_MEASURE = const(b"\xf4\x00\xf5\x00\xf2\x01\xf4\x25")
_FINISHED = const(0x24)  # the control register, once the chip is asleep again
_BME280 = const(0x60)
_BMP280 = const(0x58)


def connect(model: str, **wiring: "Any") -> "Sample":
    chip = Chip(**wiring)

    async def sample(chip: Chip = chip, model: str = model) -> "Reading":
        found = chip.read(_ID, 1)[0]
        if found not in (_BME280, _BMP280):
            raise OSError("its id is 0x%02x, so it is no BME280 or BMP280" % found)
        chip.write(_MEASURE)
        await asyncio.sleep_ms(12)  # it takes up to 9.3
        if chip.read(_CONTROL, 1)[0] != _FINISHED:
            raise OSError("it did not measure")
        raw = chip.read(_RESULTS, 8)
        trim = struct.unpack("<HhhHhhhhhhhhBB", chip.read(_CALIBRATION, 26))
        fine = _fine_temperature(int.from_bytes(raw[3:6], "big") >> 4, trim)
        pascals = _pressure(int.from_bytes(raw[:3], "big") >> 4, fine, trim)
        reading = {
            "value": within(round(fine / 5120, 2), -40, 85),
            "pressure": within(round(pascals / 100, 1), 300, 1100),
        }
        if found == _BME280 and model == "bme280":
            more = chip.read(_HUMIDITY_CALIBRATION, 7)
            reading["humidity"] = _humidity(raw[6] << 8 | raw[7], fine, trim[13], more)
        return reading

    return sample


def _fine_temperature(raw: int, trim: "tuple[int, ...]") -> float:
    """In 5120ths of a degree."""
    t1, t2, t3 = trim[:3]
    x = raw / 16384 - t1 / 1024
    return x * t2 + x * x * t3 / 64


def _pressure(raw: int, fine: float, trim: "tuple[int, ...]") -> float:
    p1, p2, p3, p4, p5, p6, p7, p8, p9 = trim[3:12]
    x = fine / 2 - 64000
    offset = (x * x * p6 / 131072 + x * p5 / 2) / 4096 + p4 * 16
    gain = (1 + (x * x * p3 / 524288 + x * p2) / 524288 / 32768) * p1
    linear = (1048576 - raw - offset) * 6250 / gain
    return linear + ((linear * p9 / 65536 + p8) * linear / 32768 + p7) / 16


def _humidity(raw: int, fine: float, h1: int, more: bytes) -> float:
    h2, h3, h4, nibbles, h5, h6 = struct.unpack("<hBbBbb", more)
    h4, h5 = h4 << 4 | nibbles & 15, h5 << 4 | nibbles >> 4
    x = fine - 76800
    drift = 1 + x * h3 / 67108864
    linear = (raw - h4 * 64 - x * h5 / 16384) * h2 / 65536 * drift
    linear *= 1 + x * h6 / 67108864 * drift
    return round(min(max(linear * (1 - linear * h1 / 524288), 0.0), 100.0), 1)
