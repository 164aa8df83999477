"""Adds the clients' routines after a boot, and has all go on from their records."""

import asyncio

from chipmcp.base import memory
from firmware import clock, routines, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json

PAGEABLE = True

_PATIENCE = 20  # seconds from the boot, for the first readings and the date


def start() -> None:
    try:
        for entry in routines.store.read(False, True):
            routines.entries.append(_make(entry))
    except (OSError, ValueError) as error:
        say("could not read the clients' routines: %s" % error)
    try:
        routines.store.restore()
    except (OSError, ValueError) as error:
        say("the routines are paused, for want of their records: %s" % error)
        for routine in routines.entries:
            routine.paused = True
    for routine in routines.entries:
        routines.schedule.start(routine)
    if routines.entries:
        asyncio.create_task(memory.holding(__name__, _watch_when_ready()))


def _make(entry: "Json") -> "routines.watch.Routine":
    """A deploy may have broken it."""
    routine, needs_consent = routines.loading.make(entry, False)
    if any(each.is_own and each.name == routine.name for each in routines.entries):
        routine.plan, routine.error = {}, "device.toml now has a routine of this name"
    elif not routines.request.has_room():
        routine.plan, routine.error = {}, "the project now leaves no memory for it"
    elif needs_consent and not entry.get("confirmed"):
        routine.plan, routine.error = {}, "its part now needs the user's consent, so set it again"
    return routine


async def _watch_when_ready() -> None:
    while system.uptime < _PATIENCE and _is_too_early():
        await asyncio.sleep(0.1)
    routines.schedule.start_watching()


def _is_too_early() -> bool:
    """Only the date can tell whether a cooldown from before the boot is over."""
    if any(part.reading == "" for part in system.parts.values()):
        return True
    return not clock.now() and any(routine.cooled for routine in routines.entries)
