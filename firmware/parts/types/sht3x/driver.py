"""Asks for one measurement at high repeatability, without clock stretching."""

from firmware.parts.i2c import Chip, words
from firmware.parts.sensor import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

PAGEABLE = True  # it keeps no state, so it may be dropped and connected again


def connect(**wiring: "Any") -> "Sample":
    chip = Chip(**wiring)

    async def sample(chip: Chip = chip) -> "Reading":
        temperature, humidity = words(await chip.ask(b"\x24\x00", 16, 6))
        return {
            "value": within(round(temperature * 175 / 65535 - 45, 2), -40, 125),
            "humidity": round(humidity * 100 / 65535, 1),
        }

    return sample
