"""Runs what blocks in a thread, since on the main one it would hold up the loop and the timers.

A thread's stack comes out of the network's memory. So threads take turns, and one begins when
little output is under way. Neither wait is for ever: a sensor must not fail because DNS does.
"""

import _thread
import asyncio

from . import memory
from .port import elapsed, ticks_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Handler, Pending

PAGEABLE = True

_STACK = 5000  # bytes


def run(function: "Handler", *arguments: "Any") -> "Pending":
    """Await this for what the function returns or raises."""
    return memory.holding(__name__, _run(function, arguments))


async def _run(function: "Handler", arguments: "tuple[Any, ...]") -> "Any":
    since, outcome = ticks_ms(), []
    while elapsed(since) < _patience():
        await asyncio.sleep(0.02)
    memory.threads.append(function)
    try:
        _thread.start_new_thread(_call, (function, arguments, outcome))
    except OSError:
        memory.threads.remove(function)
        raise
    while not outcome:
        await asyncio.sleep(0.02)
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def _patience() -> int:
    """Milliseconds. Output gets few, since a small chip's network may never have more to spare."""
    if memory.threads:
        return 6000
    return 1000 if memory.is_congested(_STACK) else 0


def _call(function: "Handler", arguments: "tuple[Any, ...]", outcome: "list[Any]") -> None:
    try:
        outcome.append(function(*arguments))
    except Exception as error:
        outcome.append(error)
    finally:
        memory.threads.remove(function)
