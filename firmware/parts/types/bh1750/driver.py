"""Takes one measurement, and a second with a shorter exposure if the sun blinds the first."""

from micropython import const

from firmware.parts.i2c import Chip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

PAGEABLE = True  # it keeps no state, so it may be dropped and connected again

_POWER_ON = const(0x01)
_EXPOSURE_HIGH = const(0x40)  # these two commands carry three bits of it, and five
_EXPOSURE_LOW = const(0x60)
_MEASURE = const(b"\x20")
_USUAL = const(69)  # the exposure at which a lux is 1.2 counts
_SHORTEST = const(31)


def connect(**wiring: "Any") -> "Sample":
    chip = Chip(**wiring)

    async def sample(chip: Chip = chip) -> "Reading":
        lux = 0
        for exposure in _USUAL, _SHORTEST:
            for command in _POWER_ON, _EXPOSURE_HIGH | exposure >> 5, _EXPOSURE_LOW | exposure & 31:
                chip.write(bytes((command,)))
            counts = int.from_bytes(await chip.ask(_MEASURE, 180, 2), "big")
            lux = round(counts * _USUAL / exposure / 1.2)
            if counts < 0xFFFF:
                break
        return {"value": lux}

    return sample
