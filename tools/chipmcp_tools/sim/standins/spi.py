"""`machine.SPI` and `machine.SoftSPI`. What is sent is an event. The user queues the answers."""

from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.standins.base import StandIn, buffer, integer
from chipmcp_tools.sim.standins.pin import wire_of

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board


class SoftSPI(StandIn):
    MSB, LSB = 0, 1

    def __init__(
        self, board: "Board", /, baudrate: Any = 500_000, *, bits: Any = 8, **options: Any
    ) -> None:
        super().__init__(board)
        if integer(bits) != 8:
            raise ValueError("bits must be 8")
        if not {"sck", "mosi", "miso"} <= options.keys():
            raise ValueError("must specify all of sck/mosi/miso")
        self.init(baudrate, **options)

    def init(
        self,
        baudrate: Any = -1,
        *,
        polarity: Any = 0,
        phase: Any = 0,
        bits: Any = 8,
        firstbit: Any = MSB,
        sck: Any = None,
        mosi: Any = None,
        miso: Any = None,
    ) -> None:
        for number in baudrate, polarity, phase, bits, firstbit:
            integer(number)
        for pin in sck, mosi, miso:
            if pin is not None:
                wire_of(self._board, pin)
        self._is_open = True

    def deinit(self) -> None:
        """There is no hardware to give back."""

    def write(self, data: Any, /) -> None:
        self._exchange(buffer(data))

    def read(self, size: Any, write: Any = 0, /) -> bytes:
        return self._exchange(bytes([integer(write) & 0xFF]) * integer(size))

    def readinto(self, into: Any, write: Any = 0, /) -> None:
        buffer(into)[:] = self.read(len(into), write)

    def write_readinto(self, data: Any, into: Any, /) -> None:
        if len(buffer(data)) != len(buffer(into)):
            raise ValueError("buffers must be the same length")
        into[:] = self._exchange(buffer(data))

    def _exchange(self, sent: bytes | bytearray) -> bytes:
        """Each byte that goes out brings one in."""
        if not self._is_open:
            raise OSError("transfer on deinitialized SPI")
        waiting = self._board.spi_answers
        received = bytes(waiting[: len(sent)]).ljust(len(sent), b"\0")
        del waiting[: len(sent)]
        self._board.record("spi", sent=sent.hex(), received=received.hex())
        return received


class SPI(SoftSPI):
    def __init__(self, board: "Board", /, id: Any, baudrate: Any = -1, **options: Any) -> None:
        if not 1 <= integer(id) <= board.peripherals.spi_buses:
            raise ValueError(f"SPI({id}) doesn't exist")
        StandIn.__init__(self, board, id)
        self.init(baudrate, **options)

    def deinit(self) -> None:
        self._is_open = False
