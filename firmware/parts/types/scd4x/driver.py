"""Keeps the chip measuring every five seconds, and takes its next unread result."""

import asyncio

from micropython import const

from firmware.parts.i2c import Chip, words
from firmware.parts.sensor import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

_START = const(b"\x21\xb1")
_STOP = const(b"\x3f\x86")
_IS_READY = const(b"\xe4\xb8")
_READ = const(b"\xec\x05")
_SELF_CALIBRATION_OFF = const(b"\x24\x16\x00\x00\x81")
_SELF_CALIBRATION_ON = const(b"\x24\x16\x00\x01\xb0")


def connect(self_calibration: bool, **wiring: "Any") -> "Sample":
    chip = Chip(**wiring)
    running = False

    async def sample() -> "Reading":
        nonlocal running
        was_running, running = running, False  # after any failure, it is started again
        if not (was_running and await _has_result(chip)):  # it is idle if it lost power
            await _restart(chip, self_calibration)
            if not await _has_result(chip):
                raise OSError("it did not measure")
        co2, temperature, humidity = words(await chip.ask(_READ, 1, 9))
        running = True
        return {
            "value": within(co2, 1, 40000),
            "temperature": round(temperature * 175 / 65535 - 45, 2),
            "humidity": round(humidity * 100 / 65535, 1),
        }

    return sample


async def _restart(chip: Chip, self_calibration: bool) -> None:
    chip.write(_STOP)  # it takes no settings while it runs, as it may since an earlier boot
    await asyncio.sleep_ms(510)
    chip.write(_SELF_CALIBRATION_ON if self_calibration else _SELF_CALIBRATION_OFF)
    await asyncio.sleep_ms(2)
    chip.write(_START)


async def _has_result(chip: Chip) -> bool:
    """Wait up to six seconds for one."""
    for _ in range(24):
        if words(await chip.ask(_IS_READY, 1, 3))[0] & 0x7FF:
            return True
        await asyncio.sleep_ms(250)
    return False
