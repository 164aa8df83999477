import struct

from firmware.parts.i2c import Chip
from firmware.parts.sensor import within


def connect(offset: float, sda: int, scl: int, shared: bool, address: int) -> object:
    chip = Chip(sda, scl, shared, address)

    def sample() -> dict:
        (raw,) = struct.unpack(">h", chip.read(0, 2))
        return {"value": round(within(raw / 256, -40, 125) + offset, 2)}

    return sample
