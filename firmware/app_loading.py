"""Runs the user's app.py, before any transport begins. Dropped afterwards."""

import sys

import firmware
from chipmcp.base import memory
from firmware import system

_FAULTS = (Exception, SystemExit)  # made now, since the app may fill the heap


async def load() -> None:
    memory.release()
    try:
        pending = __import__("app").setup(system.server)
        if hasattr(pending, "send"):
            await pending
    except _FAULTS as error:
        if "app" in sys.modules:
            sys.modules["app"].__dict__.clear()  # it may be what filled the heap
        raise firmware.faults.of_set_up("app.py", error)
