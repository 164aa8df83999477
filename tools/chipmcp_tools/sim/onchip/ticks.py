# pyright: reportAttributeAccessIssue=false
"""The chip's `time`, whose ticks wrap at 2^30. The unix port's would take millions of years."""

import sys
import time

_PERIOD = 1 << 30
_offset = 0


def __getattr__(name: str) -> object:
    return getattr(time, name)


def start(wrap_in_ms: int) -> None:
    global _offset
    _offset = -time.ticks_ms() - wrap_in_ms
    # Its queue of tasks is C, with the port's own counter, so asyncio has to keep that one.
    __import__("asyncio")
    sys.modules["time"] = sys.modules[__name__]


def ticks_ms() -> int:
    return (time.ticks_ms() + _offset) % _PERIOD


def ticks_us() -> int:
    return (time.ticks_us() + _offset * 1000) % _PERIOD


def ticks_diff(end: int, start: int) -> int:
    return (end - start + _PERIOD // 2) % _PERIOD - _PERIOD // 2


def ticks_add(ticks: int, delta: int) -> int:
    if abs(delta) >= _PERIOD // 2:
        raise OverflowError("ticks interval overflow")
    return (ticks + delta) % _PERIOD
