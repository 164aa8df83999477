"""The tools that make, pause and delete routines."""

from chipmcp import ToolError
from chipmcp.base import memory
from firmware import routines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.context import Context
    from chipmcp.hints import Json, Pending

PAGEABLE = True


def set(ctx: "Context") -> "Json | Pending":
    name, keys, paused = routines.request.read(ctx.arguments)
    entry, is_own = {"name": name, "keys": keys}, False
    if not keys and paused is not None:
        old = routines.request.find(name, False)
        entry, is_own = routines.store.get(old), old.is_own
        if paused:
            routines.changes.pause(old)
            return routines.report.describe(old, entry)
    else:
        routines.request.admit(name)
    if not memory.has_room(memory.budget // 16, True):  # for the code that checks it
        raise ToolError("The board is short of memory. Try again in a moment.")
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
