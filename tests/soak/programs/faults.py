"""Runs the workload on a copy of the library that calls `_point` before each statement.

To fail a statement for memory, the heap is locked until the next one begins. So a MemoryError
comes from a real allocation, and a statement that allocates nothing cannot have one.
"""

import builtins
import sys

import micropython
import probe

seen = bytearray(20_000)
target = skipped = 0
kind = None
locked = False


def unlock():
    global locked
    if locked:
        locked = False
        micropython.heap_unlock()


def point(number):
    global locked, skipped, target
    unlock()
    seen[number] = min(255, seen[number] + 1)
    if number == target:
        skipped -= 1
        if skipped < 0:
            target = 0
            if kind == "OSError":
                raise OSError(5)
            locked = True
            micropython.heap_lock()


def arm(number, error, earlier):
    global target, kind, skipped
    target, kind, skipped = int(number), error, int(earlier)


def trace():
    """Write down how often each point was passed since the last time."""
    with open("trace", "wb") as file:
        file.write(seen)
    seen[:] = bytes(len(seen))


def unload():
    sys.modules["chipmcp.heap"].drop_all()


def held():
    server = sys.modules["workload"].server
    return len(server.calls) + len([task for task in server.tasks if task.request])


def impatient():
    limits = sys.modules["workload"].server.limits
    limits.question_seconds = limits.task_seconds = 3


builtins._point, builtins._unlock = point, unlock
probe.commands.update(arm=arm, trace=trace, unload=unload, held=held, impatient=impatient)
probe.run(unlock)
