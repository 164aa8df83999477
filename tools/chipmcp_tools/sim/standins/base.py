"""What the stand-ins share. The device sees their public names and nothing else."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

ABSENT: Any = object()


class StandIn:
    """An object that the device constructs. The board goes ahead of the device's arguments."""

    # Methods of at most one argument that must work with the device's heap locked or full.
    _quick: tuple[str, ...] = ()
    _is_stream = False  # `select` and asyncio can wait for it, through its `ioctl`

    def __init__(self, board: "Board", unit: Hashable = None) -> None:
        self._board = board
        # Two objects for one unit, such as Pin(4) twice, are one object to the device.
        self._identity = (type(self), id(self) if unit is None else unit)


class Module:
    _quick: tuple[str, ...] = ()

    def __init__(self, board: "Board") -> None:
        self._board = board


class Callback:
    """A function that stays on the device, which runs it when its owner interrupts."""


@dataclass
class Slow(Exception):
    """A result or an exception that the device gets after blocking. Return it or raise it."""

    seconds: float
    outcome: Any = None
    holds_callbacks: bool = False  # the chip waits in C, without a look at its scheduler


def integer(value: Any) -> int:
    if not isinstance(value, int):
        raise TypeError(f"can't convert {type(value).__name__} to int")
    if not -(2**31) <= value < 2**31:
        raise OverflowError("overflow converting long int to machine word")
    return int(value)


def buffer(value: Any) -> bytearray:
    if isinstance(value, str):
        return bytearray(value.encode())
    if not isinstance(value, bytearray):
        raise TypeError("object with buffer protocol required")
    return value


def text(value: Any) -> bytes:
    if not isinstance(value, str | bytearray):
        raise TypeError(f"can't convert '{type(value).__name__}' object to str implicitly")
    return bytes(buffer(value))
