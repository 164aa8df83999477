"""Triggers one conversion of both voltages. The rest is Ohm's law, so it needs no calibration."""

import asyncio
import struct

from micropython import const

from firmware.parts.i2c import Chip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

PAGEABLE = True  # it keeps no state, so it may be dropped and connected again

# To register 0: the widest ranges, which are 32 V and 320 mV, the mean of 64 samples, and once.
_MEASURE = const(b"\x00\x3f\x73")
_SHUNT = const(1)
_BUS = const(2)
_CONVERTED = const(2)  # a bit of the bus register
_FULL_SCALE = const(32000)


def connect(shunt: float, **wiring: "Any") -> "Sample":
    chip = Chip(**wiring)

    async def sample(chip: Chip = chip, shunt: float = shunt) -> "Reading":
        chip.write(_MEASURE)
        await asyncio.sleep_ms(80)  # each voltage takes up to 38
        (bus,) = struct.unpack(">H", chip.read(_BUS, 2))
        (drop,) = struct.unpack(">h", chip.read(_SHUNT, 2))
        if not bus & _CONVERTED:
            raise OSError("it did not measure")
        if abs(drop) >= _FULL_SCALE:
            raise ValueError("the current is too large for the shunt")
        amps, volts = drop / 100000 / shunt, (bus >> 3) / 250
        return {"value": round(amps, 4), "volts": round(volts, 3), "watts": round(amps * volts, 3)}

    return sample
