"""Tries one address for each turn of the event loop.

On a stuck bus, the hardware waits 50 ms for each address and then says that nobody is there. So
`scan()` would block for 5.6 s and report an empty bus, and only the time taken shows the fault.
"""

import asyncio
import time

from micropython import const

from firmware.parts.i2c import answers, open_bus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

_FIRST = const(0x08)
_END = const(0x78)
_SLOW_MS = const(35)  # the 50 ms are counted in ticks of 10
_STUCK = const(8)  # slow tries in a row; a garbage collection can make one slow


def connect(sda: int, scl: int, shared: bool) -> "Sample":
    bus, _ = open_bus(sda, scl, shared)

    async def sample() -> "Reading":
        found, slow = [], 0
        for address in range(_FIRST, _END):
            start = time.ticks_ms()
            if answers(bus, address):
                found.append(address)
            slow = slow + 1 if time.ticks_diff(time.ticks_ms(), start) >= _SLOW_MS else 0
            if slow == _STUCK:
                raise OSError("the bus is stuck")
            await asyncio.sleep_ms(0)
        if len(found) == _END - _FIRST:
            raise OSError("SDA is stuck low")
        return {"value": len(found), "addresses": ["0x%02x" % address for address in found]}

    return sample
