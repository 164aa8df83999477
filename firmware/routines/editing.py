"""The tools that make, pause and delete routines."""

import firmware
from chipmcp import ToolError
from chipmcp.base import memory
from firmware import routines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.context import Context
    from chipmcp.hints import Json, Pending

PAGEABLE = True

_CHECKING = 4 * memory.MODULE  # for the code that checks and saves a routine


def set(ctx: "Context") -> "Json | Pending":
    name, keys, paused = routines.request.read(ctx.arguments)
    if paused and not keys:  # it may switch off, so it waits for nothing
        old = routines.request.find(name, False)
        entry = routines.store.get(old)
        routines.changes.pause(old)
        return routines.report.describe(old, entry)
    if memory.has_room(_CHECKING, True):
        return _make(ctx, name, keys, paused)
    return firmware.patience.when_room(_CHECKING, _make, ctx, name, keys, paused)


def _make(ctx: "Context", name: str, keys: "Json", paused: "bool | None") -> "Json | Pending":
    entry, is_own = {"name": name, "keys": keys}, False
    if not keys and paused is not None:
        old = routines.request.find(name, False)
        entry, is_own = routines.store.get(old), old.is_own
    else:
        routines.request.admit(name)
    new, needs_consent = routines.loading.make(entry, is_own)
    if new.error:
        raise ToolError(new.error + ".")
    if needs_consent:
        pending = routines.consent.ask(
            ctx, routines.wording.question(new, entry), new, entry, paused
        )
        return memory.holding("firmware.routines.consent", pending)
    routine = routines.changes.apply(new, entry, paused)
    return routines.report.describe(routine, entry)


def delete(name: str) -> "Json":
    routine = routines.request.find(name, True)
    routines.changes.remove(routine)
    return {"deleted": routine.name}
