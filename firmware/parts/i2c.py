"""What the drivers of I2C chips share.

A transfer ends before any other code runs, so the chips on a bus need no lock. The screen's bus is
the hardware's. Any other is driven in software, which takes any pins, and any number of buses.
"""

import asyncio
from errno import ENODEV

from machine import I2C, Pin, SoftI2C

_buses: "dict[int, tuple[I2C | SoftI2C, Pin]]" = {}


def open_bus(sda: int, scl: int, shared: bool) -> "tuple[I2C | SoftI2C, Pin]":
    """The bus, and its data line. `shared` says that it is the screen's."""
    if sda not in _buses:
        line = Pin(sda)
        if shared:
            _buses[sda] = I2C(0, sda=line, scl=Pin(scl), freq=400000), line
        else:
            _buses[sda] = SoftI2C(sda=line, scl=Pin(scl), freq=100000, timeout=2000), line
    return _buses[sda]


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
