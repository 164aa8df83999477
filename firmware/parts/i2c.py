"""A scan of an I2C bus, which may be the screen's."""

from errno import ENODEV

from machine import I2C, Pin, SoftI2C
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ON_COMPUTER = const(False)


def connect(sda: int, scl: int, shared: bool) -> "Any":
    if shared:
        bus = I2C(0, sda=Pin(sda), scl=Pin(scl), freq=400000)
    else:
        bus = SoftI2C(sda=Pin(sda), scl=Pin(scl), freq=100000, timeout=2000)

    def sample() -> "Any":
        try:
            bus.writeto(8, b"")  # a scan takes a clock that is stuck low for an empty bus
        except OSError as error:
            if error.args[0] != ENODEV:
                raise
        found = bus.scan()
        if len(found) == 112:
            raise OSError("SDA is stuck low")
        return {"value": len(found), "addresses": ["0x%02x" % address for address in found]}

    return sample


if _ON_COMPUTER:

    def describe(part: "Any") -> None:
        part.bus()
        part.sensor("which addresses answer on the I2C bus {id}, and how many", interval="60s")
