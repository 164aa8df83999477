"""What the drivers of I2C chips share.

A transfer ends before any other code runs, so the chips on a bus need no lock. The screen's bus is
the hardware's. Any other is driven in software, which takes any pins, and any number of buses.

The drivers that are pageable are kept here, so they leave the heap with this module, which they
import from.
"""

import asyncio
import sys
from errno import ENODEV

from machine import I2C, Pin, SoftI2C

from chipmcp.base import memory
from firmware import parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable
    from typing import Any

    from firmware.parts.part import Reading

PAGEABLE = True

_drivers: "dict[str, Any]" = {}  # the modules, by path
_connected: "dict[str, Any]" = {}  # what their `connect` returned, by part


def sample(id: str) -> "Awaitable[Reading]":
    """Ask a part whose driver is pageable."""
    if id not in _connected:
        facts = parts.facts(id)
        path = parts.DRIVER % facts["type"]
        if path not in _drivers:
            memory.page_in(path)
            _drivers[path] = sys.modules.pop(path)
        _connected[id] = _drivers[path].connect(**facts["settings"])
    return memory.holding(__name__, _connected[id](), brief=True)


def open_bus(sda: int, scl: int, shared: bool) -> "tuple[I2C | SoftI2C, Pin]":
    """The bus, and its data line. `shared` says that it is the screen's."""
    if sda not in parts.buses:
        line = Pin(sda)
        if shared:
            parts.buses[sda] = I2C(0, sda=line, scl=Pin(scl), freq=400000), line
        else:
            parts.buses[sda] = SoftI2C(sda=line, scl=Pin(scl), freq=100000, timeout=2000), line
    return parts.buses[sda]


def answers(bus: "I2C | SoftI2C", address: int) -> bool:
    try:
        bus.writeto(address, b"")
    except OSError as error:
        if error.args[0] == ENODEV:
            return False
        raise
    return True


class Chip:
    """Making one sends nothing to the chip, which may be plugged in later."""

    def __init__(self, sda: int, scl: int, shared: bool, address: int) -> None:
        self.bus, self.sda = open_bus(sda, scl, shared)
        self.address = address

    def _require(self) -> None:
        """On a stuck bus, the hardware waits 100 ms for each byte. So ask with none first."""
        if not answers(self.bus, self.address):
            raise OSError("nothing answers at 0x%02x" % self.address)
        if not self.sda.value():  # which passes for a chip that says yes, and then zeros
            raise OSError("SDA is stuck low")

    def write(self, data: bytes) -> None:
        self._require()
        self.bus.writeto(self.address, data)

    def read(self, register: int, size: int) -> bytes:
        self._require()
        return self.bus.readfrom_mem(self.address, register, size)

    async def ask(self, command: bytes, wait_ms: int, size: int) -> bytes:
        """Send a command, let the event loop turn while the chip works, and read its answer."""
        self.write(command)
        await asyncio.sleep_ms(wait_ms + 1)  # the first millisecond may be nearly over
        return self.bus.readfrom(self.address, size)


def check_crc(data: bytes) -> None:
    """The last byte is the CRC-8 of the others, as Sensirion and Aosong work it out."""
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc << 1 ^ 0x131 if crc & 0x80 else crc << 1
    if crc:
        raise OSError("checksum error")


def words(data: bytes) -> "list[int]":
    """The numbers in a Sensirion chip's answer, where each has two bytes and a CRC."""
    numbers = []
    for start in range(0, len(data), 3):
        check_crc(data[start : start + 3])
        numbers.append(data[start] << 8 | data[start + 1])
    return numbers
