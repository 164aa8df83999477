"""Asks for one measurement at high precision."""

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
        temperature, humidity = words(await chip.ask(b"\xfd", 10, 6))
        percent = humidity * 125 / 65535 - 6  # it overshoots both ends, by design
        return {
            "value": within(round(temperature * 175 / 65535 - 45, 2), -40, 125),
            "humidity": round(min(max(percent, 0.0), 100.0), 1),
        }

    return sample
