"""Asks the user about a routine that switches a `confirm` part on."""

from chipmcp import ToolError
from chipmcp.base import memory
from firmware import parts, routines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.context import Context
    from chipmcp.hints import Json
    from firmware.routines.watch import Routine

PAGEABLE = True


async def ask(
    ctx: "Context", question: str, new: "Routine", entry: "Json", paused: "bool | None"
) -> "Json":
    before = _version(new.name)
    asking = parts.confirming.require_yes(ctx, question, "Allow it")
    await memory.holding("firmware.parts.confirming", asking)
    if before != _version(new.name):
        raise ToolError("Another call changed this routine meanwhile, so this one was dropped.")
    if not new.is_own:
        routines.request.admit(new.name)
    routine = routines.changes.apply(new, dict(entry, confirmed=True), paused)
    return routines.report.describe(routine, entry)


def _version(name: str) -> "list[tuple[int, bool]]":
    return [(each.key, each.paused) for each in routines.entries if each.name == name]
