"""`machine.I2C` and `machine.SoftI2C`, and a plain chip of 256 registers to put on the bus."""

import errno
from typing import TYPE_CHECKING, Any, Protocol

from chipmcp_tools.sim.standins.base import Slow, StandIn, buffer, integer
from chipmcp_tools.sim.standins.pin import Pin, wire_of

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

SCANNED = range(0x08, 0x78)


class Target(Protocol):
    @property
    def pins(self) -> tuple[int, int] | None:
        """SDA and SCL, or None to answer on any."""

    def write(self, data: bytes) -> None: ...
    def read(self, size: int) -> bytes: ...


class Registers:
    pins: tuple[int, int] | None = None

    def __init__(self) -> None:
        self._memory, self._pointer = bytearray(256), 0

    def write(self, data: bytes) -> None:
        if data:
            self._pointer = data[0]
        for offset, byte in enumerate(data[1:]):
            self._memory[(self._pointer + offset) % 256] = byte

    def read(self, size: int) -> bytes:
        return bytes(self._memory[(self._pointer + offset) % 256] for offset in range(size))


class SoftI2C(StandIn):
    _stuck_error = errno.ETIMEDOUT

    def __init__(
        self, board: "Board", /, scl: Any, sda: Any, *, freq: Any = 400_000, timeout: Any = 50_000
    ) -> None:
        integer(freq)
        self._patience = integer(timeout) / 1e6
        self._pins = wire_of(board, sda).number, wire_of(board, scl).number
        super().__init__(board, self._pins)
        for number in self._pins:
            board.wires[number].change(mode=Pin.OPEN_DRAIN, latch=1, pull=Pin.PULL_UP)

    def scan(self) -> list[int] | Slow:
        if self._stuck():
            return Slow(len(SCANNED) * self._patience, [])
        return [address for address in SCANNED if address in self._targets()]

    def writeto(self, address: Any, data: Any, stop: Any = True, /) -> int:
        data = bytes(buffer(data))
        self._target(address).write(data)
        return len(data)

    def writevto(self, address: Any, vector: Any, stop: Any = True, /) -> int:
        return self.writeto(address, bytearray().join(map(buffer, vector)))

    def readfrom(self, address: Any, size: Any, stop: Any = True, /) -> bytes:
        return self._target(address).read(integer(size))

    def readfrom_into(self, address: Any, into: Any, stop: Any = True, /) -> None:
        buffer(into)[:] = self.readfrom(address, len(into))

    def writeto_mem(self, addr: Any, memaddr: Any, arg: Any, *, addrsize: Any = 8) -> None:
        if integer(addrsize) not in (0, 8, 16, 24, 32):
            raise ValueError("invalid addrsize")
        register = (integer(memaddr) % 2**addrsize).to_bytes(addrsize // 8)
        self._target(addr).write(register + buffer(arg))

    def readfrom_mem(self, addr: Any, memaddr: Any, arg: Any, *, addrsize: Any = 8) -> bytes:
        self.writeto_mem(addr, memaddr, "", addrsize=addrsize)
        return self.readfrom(addr, arg)

    def readfrom_mem_into(self, addr: Any, memaddr: Any, arg: Any, *, addrsize: Any = 8) -> None:
        buffer(arg)[:] = self.readfrom_mem(addr, memaddr, len(arg), addrsize=addrsize)

    def _targets(self) -> dict[int, Target]:
        if not self._board.wires[self._pins[0]].level:  # every acknowledgement and bit reads as 0
            return dict.fromkeys(range(128), Registers())
        everything = self._board.i2c_targets()
        return {key: target for key, target in everything if target.pins in (None, self._pins)}

    def _stuck(self) -> bool:
        return any(self._board.wires[pin].fault for pin in self._pins)

    def _target(self, address: Any) -> Target:
        if self._stuck():
            raise Slow(self._patience, OSError(self._stuck_error), holds_callbacks=True)
        if integer(address) not in self._targets():
            raise OSError(errno.ENODEV)
        return self._targets()[address]


class I2C(SoftI2C):
    _stuck_error = errno.ENODEV

    def __init__(
        self, board: "Board", /, id: Any = 0, *, scl: Any = None, sda: Any = None, **timing: Any
    ) -> None:
        if integer(id) not in range(board.peripherals.i2c_buses):
            raise ValueError(f"I2C({id}) doesn't exist")
        defaults = ((18, 19), (25, 26))[id] if board.chip.id == "esp32" else (9, 8)
        scl, sda = (defaults[n] if pin is None else pin for n, pin in enumerate((scl, sda)))
        super().__init__(board, scl, sda, **timing)
