# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""The chip's `time`, and the leaps with which it passes quickly. Joined to link.py.

Ticks start at each boot and wrap at 2^30, and the calendar counts from 2000. The simulator keeps
the wall clock, and chooses the leaps: see ../standins/clock.py.

asyncio's queue of tasks is C, and stays on the port's own ticks. So a leap moves the chip's ticks
forward, and each sleeping task's turn back.
"""

import sys
import time
from time import gmtime as unix_gmtime

from link import exchange, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

clock: "Any" = None  # the start-up code sets both
offset = 0  # from the port's ticks to the chip's, in ms


def ticks_ms() -> int:
    return (time.ticks_ms() + offset) & 0x3FFFFFFF


def ticks_us() -> int:
    return (time.ticks_us() + offset * 1000) & 0x3FFFFFFF


def ticks_diff(end: int, start: int) -> int:
    return ((end - start + 0x20000000) & 0x3FFFFFFF) - 0x20000000


def ticks_add(start: int, step: int) -> int:
    if abs(step) >= 0x20000000:
        raise OverflowError("ticks interval overflow")
    return (start + step) & 0x3FFFFFFF


def seconds() -> int:
    """`time.time`."""
    return exchange(clock, "seconds", None, ())


def gmtime(value: "int | None" = None) -> tuple:
    """`time.localtime` too, since a chip has no time zone."""
    return unix_gmtime((seconds() if value is None else value) + 946684800)[:8]


def mktime(value: tuple) -> int:
    return clock.mktime(value)


def start_leaping(value: "Any") -> None:
    """The handler of the clock's interrupt. Until the skip ends, the event loop waits in `leap`."""
    waits = sys.modules["asyncio.core"].IOQueue
    if not hasattr(waits, "wait"):
        waits.wait = waits.wait_io_event
    waits.wait_io_event = leap


def leap(self: "Any", timeout: int) -> None:
    tasks = sys.modules["asyncio.core"]._task_queue
    self.wait(0)
    if not timeout or (tasks.peek() and tasks.peek().ph_key <= time.ticks_ms()):
        return
    type(self).wait_io_event = type(self).wait  # before asking, or it could undo the next skip
    step = exchange(clock, "leap", None, ())
    if step is None:
        return
    type(self).wait_io_event = leap
    if step:
        advance(tasks, step)
        run(None)  # a timer that the leap has passed
    else:
        self.wait(timeout)


def advance(tasks: "Any", step: int) -> None:
    global offset
    offset += step
    sleepers = []
    while tasks.peek():
        sleepers.append(tasks.pop())
    for task in sleepers:
        tasks.push(task, task.ph_key - step)
