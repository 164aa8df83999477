"""Asks for one measurement, after loading the chip's calibration if it has lost that."""

from micropython import const

from firmware.parts.i2c import Chip, check_crc
from firmware.parts.sensor import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

PAGEABLE = True  # it keeps no state, so it may be dropped and connected again

_STATUS = const(0x71)
_CALIBRATED = const(0x08)
_BUSY = const(0x80)
_CALIBRATE = const(b"\xbe\x08\x00")
_MEASURE = const(b"\xac\x33\x00")


def connect(**wiring: "Any") -> "Sample":
    chip = Chip(**wiring)

    async def sample(chip: Chip = chip) -> "Reading":
        if not chip.read(_STATUS, 1)[0] & _CALIBRATED:
            await chip.ask(_CALIBRATE, 10, 1)
        data = await chip.ask(_MEASURE, 100, 7)  # it takes about 80
        if data[0] & (_BUSY | _CALIBRATED) != _CALIBRATED:
            raise OSError("it did not measure")
        check_crc(data)
        humidity = int.from_bytes(data[1:4], "big") >> 4
        temperature = int.from_bytes(data[3:6], "big") & 0xFFFFF
        return {
            "value": within(round(temperature * 200 / 0x100000 - 50, 2), -40, 85),
            "humidity": round(humidity * 100 / 0x100000, 1),
        }

    return sample
