# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""The chip's `time`, whose ticks wrap at 2^30. The unix port's would take millions of years."""

import sys
import time as _unix

from micropython import const

_PERIOD = const(1 << 30)
_offset = 0


def __getattr__(name: str) -> object:
    return getattr(_unix, name)


def start(value: int) -> None:
    """Take the place of `time`, and wrap in `value` ms."""
    global _offset
    _offset = -_unix.ticks_ms() - value
    # Its queue of tasks is C, with the port's own counter, so asyncio has to keep that one.
    __import__("asyncio")
    sys.modules["time"] = sys.modules[__name__]


def ticks_ms() -> int:
    return (_unix.ticks_ms() + _offset) % _PERIOD


def ticks_us() -> int:
    return (_unix.ticks_us() + _offset * 1000) % _PERIOD


def ticks_diff(end: int, start: int) -> int:
    return (end - start + _PERIOD // 2) % _PERIOD - _PERIOD // 2


def ticks_add(start: int, step: int) -> int:
    if abs(step) >= _PERIOD // 2:
        raise OverflowError("ticks interval overflow")
    return (start + step) % _PERIOD
