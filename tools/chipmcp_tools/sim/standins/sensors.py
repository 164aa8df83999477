"""The `dht`, `onewire` and `ds18x20` modules, with the sensors' delays and failures."""

import errno
from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.standins.base import Module, Slow, StandIn, buffer
from chipmcp_tools.sim.standins.pin import Pin, pin_object, wire_of

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

ROOM_CELSIUS, ROOM_HUMIDITY = 21.5, 45.0
DHT_SECONDS = 0.27  # the driver holds the line high for 250 ms, then low for 18
SIGN_BIT = 0x8000
CONVERSION_SECONDS = 0.75
POWER_UP_CELSIUS = 85.0


class DHT22(StandIn):
    """The sensor's five bytes, and the driver's way of reading them."""

    def __init__(self, board: "Board", /, pin: Any) -> None:
        super().__init__(board)
        self.pin = pin
        self.buf = bytearray(5)

    def measure(self) -> Slow:
        wire = wire_of(self._board, self.pin)
        if wire.fault == "checksum":
            return Slow(DHT_SECONDS, Exception("checksum error"))
        if wire.fault:
            return Slow(DHT_SECONDS, OSError(errno.ETIMEDOUT))
        celsius, humidity, *_ = wire.values + [ROOM_CELSIUS, ROOM_HUMIDITY][len(wire.values) :]
        sent = self._encode(humidity, wire.dht_clone) + self._encode(celsius, wire.dht_clone)
        self.buf = bytearray((*sent, sum(sent) % 256))
        return Slow(DHT_SECONDS)

    def temperature(self) -> float:
        size = (int.from_bytes(self.buf[2:4]) & ~SIGN_BIT) * 0.1
        return -size if int.from_bytes(self.buf[2:4]) & SIGN_BIT else size

    def humidity(self) -> float:
        return int.from_bytes(self.buf[:2]) * 0.1

    def _encode(self, value: float, twos_complement: bool) -> bytes:
        tenths = round(value * 10)
        if tenths < 0 and not twos_complement:
            tenths = SIGN_BIT | -tenths
        return (tenths % 2**16).to_bytes(2)


class DHT11(DHT22):
    def temperature(self) -> int:
        return self.buf[2]

    def humidity(self) -> int:
        return self.buf[0]

    def _encode(self, value: float, twos_complement: bool) -> bytes:
        return bytes((min(int(abs(value)), 255), 0x80 if value < 0 else 0))


class OneWireError(Exception):
    pass


class OneWire(StandIn):
    """A bus with one DS18B20 for each value set on its pin."""

    def __init__(self, board: "Board", /, pin: Any) -> None:
        super().__init__(board)
        self.pin = pin_object(pin)
        self.pin.init(Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)

    def reset(self, required: Any = False) -> bool:
        present = self.pin._wire.fault != "absent"
        if required and not present:
            raise OneWireError
        return present

    def scan(self) -> list[bytearray]:
        return [bytearray(rom) for rom in self._sensors()] if self.reset() else []

    def crc8(self, data: Any) -> int:
        crc = 0
        for byte in buffer(data):
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0x8C * (crc & 1)
        return crc

    def _sensors(self) -> dict[bytes, float]:
        wire, sensors = self.pin._wire, {}
        for index, celsius in enumerate(wire.values or [ROOM_CELSIUS]):
            rom = bytearray((0x28, index % 256, wire.number, 0, 0, 0, 0))
            sensors[bytes((*rom, self.crc8(rom)))] = round(celsius * 16) / 16
        return sensors


class DS18X20(StandIn):
    def __init__(self, board: "Board", /, onewire: Any) -> None:
        super().__init__(board)
        self.ow = onewire
        self._converted: dict[bytes, float] = {}
        self._converting: dict[bytes, float] = {}
        self._ready_at = 0.0

    def scan(self) -> list[bytearray]:
        return self.ow.scan()

    def convert_temp(self) -> None:
        self.ow.reset(True)
        self._finish_conversion()
        self._converting = self.ow._sensors()
        now = self._board.clock.monotonic()
        self._ready_at = now + CONVERSION_SECONDS - 0.01  # sensors beat their limit

    def read_temp(self, rom: Any) -> float:
        self.ow.reset(True)
        rom = bytes(buffer(rom))
        if self.ow.pin._wire.fault or rom not in self.ow._sensors():
            raise Exception("CRC error")
        self._finish_conversion()
        return self._converted.get(rom, POWER_UP_CELSIUS)

    def _finish_conversion(self) -> None:
        if self._board.clock.monotonic() >= self._ready_at:
            self._converted |= self._converting


class Dht(Module):
    DHT11, DHT22 = DHT11, DHT22


class OneWireModule(Module):
    OneWire, OneWireError = OneWire, OneWireError


class Ds18x20(Module):
    DS18X20 = DS18X20
