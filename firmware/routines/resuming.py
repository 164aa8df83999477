"""Adds the clients' routines after a boot, and has all go on from their records."""

import asyncio

from chipmcp.base import memory
from firmware import clock, routines, say, system

PAGEABLE = True

_PATIENCE = 20  # seconds from the boot, for the first readings and the date


def start() -> None:
    try:
        for entry in routines.store.read(False):
            routines.entries.append(routines.loading.make(entry, False))
    except (OSError, ValueError) as error:
        say("could not read the clients' routines: %s" % error)
    try:
        routines.store.restore()
    except (OSError, ValueError) as error:
        say("the routines are paused, for want of their records: %s" % error)
        for routine in routines.entries:
            routine.paused = True
    for routine in routines.entries:
        routines.loading.start(routine)
    if routines.entries:
        asyncio.create_task(memory.holding(__name__, _watch_when_ready()))


async def _watch_when_ready() -> None:
    while system.uptime < _PATIENCE and _is_too_early():
        await asyncio.sleep(0.1)
    routines.loading.start_watching()


def _is_too_early() -> bool:
    """Only the date can tell whether a cooldown from before the boot is over."""
    if any(part.reading == "" for part in system.parts.values()):
        return True
    return not clock.now() and any(routine.cooled for routine in routines.entries)
