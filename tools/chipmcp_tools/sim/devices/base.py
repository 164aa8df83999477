"""What the models share: the values that the user sets, and a plug that can be pulled."""

import errno
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from chipmcp_tools.errors import UserError
from chipmcp_tools.sim.standins.i2c import Registers

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board


class Device:
    keys: ClassVar[tuple[str, ...]] = ()  # the part's settings that the model reads
    quantities: ClassVar[dict[str, float]] = {}  # what `set` takes, and each one's first value

    def __init__(self, board: "Board", settings: dict[str, Any]) -> None:
        self.board, self.settings = board, settings
        self.values = list(self.quantities.values())
        self.fault: str | None = None
        self.power_up()

    def set(self, values: list[float]) -> None:
        if len(values) > len(self.values):
            raise UserError(f"this part takes only: {' '.join(self.quantities)}.")
        self.values[: len(values)] = values

    def fix(self) -> None:
        if self.fault == "absent":
            self.power_up()
        self.fault = None

    def power_up(self) -> None:
        """Forget all that the board has told it."""

    def detach(self) -> None:
        """It is no longer in the config."""


class Chip(Device):
    """An I2C chip. It works on one thing at a time, and finishes when it is next looked at."""

    keys = ("sda", "scl", "address")
    _job: tuple[float, Callable[[], None]] | None = None

    @property
    def pins(self) -> tuple[int, int]:
        return self.settings["sda"], self.settings["scl"]

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def power_up(self) -> None:
        self._job = None

    def start(self, seconds: float, finish: Callable[[], None]) -> None:
        self._job = self.board.clock.monotonic() + seconds, finish

    def write(self, data: bytes) -> None:
        self._catch_up()
        if data:
            self.obey(data)

    def read(self, size: int) -> bytes:
        self._catch_up()
        data = self.answer(size).ljust(size, b"\xff")[:size]  # a line that nobody drives is high
        return bytes(byte ^ 0x01 for byte in data) if self.fault == "checksum" else data

    def obey(self, data: bytes) -> None:
        raise NotImplementedError

    def answer(self, size: int) -> bytes:
        raise NotImplementedError

    def _catch_up(self) -> None:
        if self._job and self.board.clock.monotonic() >= self._job[0]:
            finish, self._job = self._job[1], None
            finish()


class RegisterChip(Chip):
    """Stands in for a chip of the user's own type. `set` takes a register, then its bytes."""

    def __init__(self, board: "Board", settings: dict[str, Any]) -> None:
        super().__init__(board, settings)
        self._registers = Registers()

    def set(self, values: list[float]) -> None:
        if len(values) < 2 or any(value not in range(256) for value in values):
            raise UserError("this part takes a register, then bytes for it: each from 0 to 0xff.")
        self._registers.write(bytes(map(int, values)))

    def obey(self, data: bytes) -> None:
        self._registers.write(data)

    def answer(self, size: int) -> bytes:
        return self._registers.read(size)


def refusal() -> OSError:
    """What the board sees when a chip does not acknowledge."""
    return OSError(errno.ENODEV)


def counts(fraction: float, full_scale: int) -> int:
    """What a converter gives for that much of its range."""
    return min(max(round(fraction * full_scale), 0), full_scale)


def with_crc(data: bytes) -> bytes:
    """Long division by x^8 + x^5 + x^4 + 1, with the first eight bits inverted."""
    rest = (int.from_bytes(data) << 8) ^ (0xFF << 8 * len(data))
    while rest > 0xFF:
        rest ^= 0x131 << (rest.bit_length() - 9)
    return data + bytes([rest])
