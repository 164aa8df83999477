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
        _let_go()
        raise firmware.faults.of_set_up("app.py", error)


def _let_go() -> None:
    """What the app keeps or has registered may have filled the heap, and a restart is due."""
    if "app" in sys.modules:
        sys.modules["app"].__dict__.clear()
    for catalog in system.server.catalogs.values():
        catalog.entries.clear()
        catalog.by_name.clear()
