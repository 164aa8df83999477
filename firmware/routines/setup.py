"""Starts the routines that a board has at boot. Dropped afterwards."""

import asyncio

from firmware import clock, routines, say, system

_PATIENCE = 20  # seconds from the boot, for the first readings and the date


def install() -> None:
    _load(True)
    asyncio.create_task(_resume())


def _load(is_own: bool) -> None:
    for entry in routines.store.read(is_own):
        routines.entries.append(routines.loading.make(entry, is_own))


async def _resume() -> None:
    """It runs once the project's fit is judged: in safe mode, no client could delete a routine."""
    try:
        _load(False)
    except ValueError as error:
        say(str(error))
    try:
        routines.store.restore()
    except ValueError as error:
        say("%s, so the routines are paused" % error)
        for routine in routines.entries:
            routine.paused = True
    for routine in routines.entries:
        routines.loading.start(routine)
    while system.uptime < _PATIENCE and _is_too_early():
        await asyncio.sleep(0.1)
    if routines.entries:
        routines.loading.start_watching()


def _is_too_early() -> bool:
    """Only the date can tell whether a cooldown from before the boot is over."""
    if any(part.reading == "" for part in system.parts.values()):
        return True
    return not clock.now() and any(routine.cooled for routine in routines.entries)
