"""Carries out a client's checked change. A hold ends even if the flash is full."""

from chipmcp import ToolError
from firmware import routines, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json
    from firmware.routines.watch import Routine

PAGEABLE = True


def apply(new: "Routine", entry: "Json", paused: "bool | None") -> "Routine":
    """Add, replace or resume a routine. Sent a second time, the same one runs on undisturbed."""
    old = next((each for each in routines.entries if each.name == new.name), None)
    new.paused = bool(old and old.paused) if paused is None else paused
    if not new.is_own:
        _replace(new.name, entry)
    if old and not old.error and (old.key, old.paused) == (new.key, new.paused):
        return old
    if old:
        _stop(old, "changed")
        new.time, new.result = old.time, old.result
        if "cooldown" in new.plan:  # it runs on
            new.rest, new.cooled = min(old.rest, system.uptime + new.plan["cooldown"]), old.cooled
        routines.entries[routines.entries.index(old)] = new
    else:
        routines.entries.append(new)
    routines.schedule.start(new)
    routines.schedule.start_watching()
    _save()
    return new


def pause(routine: "Routine") -> None:
    routine.paused = True
    _stop(routine, "paused")
    _save()


def remove(routine: "Routine") -> None:
    routine.paused = True  # as it stays, should the flash be full
    _stop(routine, "deleted")
    _replace(routine.name, None)
    routines.entries.remove(routine)
    routines.store.save()


def _stop(routine: "Routine", reason: str) -> None:
    routines.holding.release(routine, reason)
    routine.plan = {}


def _replace(name: str, entry: "Json | None") -> None:
    try:
        routines.store.replace(name, entry)
    except (OSError, ValueError) as error:
        raise ToolError("The routines could not be saved (%s)." % error)


def _save() -> None:
    if not routines.store.save():
        raise ToolError("That is done, but a restart may undo it: the flash is full.")
