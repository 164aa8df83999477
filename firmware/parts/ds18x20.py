"""DS18B20 or DS18S20 thermometers, one or several on a wire."""

import asyncio

from ds18x20 import DS18X20
from machine import Pin
from micropython import const
from onewire import OneWire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ON_COMPUTER = const(False)


def connect(pin: int) -> "Any":
    bus = DS18X20(OneWire(Pin(pin)))
    expected = 1

    async def sample() -> "Any":
        nonlocal expected
        addresses = bus.scan()
        if len(addresses) < expected:  # or another probe's value could pass for the lost one's
            raise OSError("a probe does not answer")
        expected = len(addresses)
        bus.convert_temp()
        await asyncio.sleep(0.76)
        probes = {}
        for address in addresses:
            celsius = bus.read_temp(address)
            if celsius == 85:  # what a probe holds until it has measured
                raise OSError("a probe lost power")
            probes[address.hex()] = round(celsius, 2)
        value = probes[min(probes)]
        return {"value": value, "probes": probes} if expected > 1 else {"value": value}

    return sample


if _ON_COMPUTER:

    def describe(part: "Any") -> None:
        part.pin("pin", "output")
        part.sensor("the temperature at {id}, -55 to 125", "°C", threshold=0.2, interval="10s")
