"""`machine.UART`. What is written is an event, and the user types what arrives."""

import errno
import select
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.standins.base import Slow, StandIn, buffer, integer
from chipmcp_tools.sim.standins.pin import wire_of

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

POLL = 3  # the request with which `select` asks a stream whether it is ready


@dataclass
class Receiver:
    """The buffer of a UART that the program has opened."""

    size: int = 256
    timeout_ms: int = 0
    waiting: bytearray = field(default_factory=bytearray)

    def receive(self, data: bytes) -> None:
        self.waiting += data[: max(self.size - len(self.waiting), 0)]  # a chip drops the rest


class UART(StandIn):
    INV_TX, INV_RX, INV_RTS, INV_CTS = 32, 4, 64, 8
    RTS, CTS = 1, 2
    _is_stream = True

    def __init__(self, board: "Board", id: Any, /, *args: Any, **kwargs: Any) -> None:
        if integer(id) not in range(board.peripherals.uarts):
            raise ValueError(f"UART({id}) does not exist")
        super().__init__(board)
        self._id = id
        self.init(*args, **kwargs)

    def init(
        self,
        baudrate: Any = 0,
        bits: Any = 0,
        parity: Any = None,
        stop: Any = 0,
        *,
        tx: Any = -1,
        rx: Any = -1,
        rts: Any = -1,
        cts: Any = -1,
        txbuf: Any = -1,
        rxbuf: Any = -1,
        timeout: Any = -1,
        timeout_char: Any = -1,
        invert: Any = -1,
        flow: Any = -1,
    ) -> None:
        for number in baudrate, txbuf, rxbuf, timeout, timeout_char, invert, flow:
            integer(number)
        if integer(bits) not in (0, 5, 6, 7, 8):
            raise ValueError("invalid data bits")
        if integer(stop) not in (0, 1, 2):
            raise ValueError("invalid stop bits")
        for pin in tx, rx, rts, cts:
            if pin not in (-1, None):
                wire_of(self._board, pin)
        self._receiver = self._board.uarts.setdefault(self._id, Receiver())
        if rxbuf >= 0:
            self._receiver.size = rxbuf
        if timeout >= 0:
            self._receiver.timeout_ms = timeout

    def deinit(self) -> None:
        self._board.uarts.pop(self._id, None)

    def any(self) -> int:
        return len(self._receiver.waiting)

    def read(self, size: Any = -1, /) -> Slow | bytes | None:
        return self._after_waiting(self._take(integer(size)))

    def readline(self, size: Any = -1, /) -> Slow | bytes | None:
        end = self._receiver.waiting.find(b"\n") + 1 or self.any()
        return self._after_waiting(self._take(end if integer(size) < 0 else min(size, end)))

    def readinto(self, into: Any, size: Any = -1, /) -> Slow | int | None:
        room = len(buffer(into))
        data = self._take(room if integer(size) < 0 else min(size, room))
        into[: len(data)] = data
        return self._after_waiting(len(data))

    def write(self, data: Any, /) -> int:
        self._board.record("uart", id=self._id, sent=buffer(data).decode("latin-1"))
        return len(buffer(data))

    def flush(self) -> None:
        """What is written has left at once."""

    def txdone(self) -> bool:
        return True

    def ioctl(self, request: int, events: int, /) -> int:
        if request != POLL:
            return -errno.EINVAL
        return events & (select.POLLOUT | select.POLLIN * bool(self.any()))

    def _take(self, size: int) -> bytes:
        waiting = self._receiver.waiting
        data = bytes(waiting if size < 0 else waiting[:size])
        del waiting[: len(data)]
        return data

    def _after_waiting(self, found: Any) -> Any:
        timeout = self._receiver.timeout_ms
        return found or (Slow(timeout / 1000) if timeout else None)
