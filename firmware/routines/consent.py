"""Asks the user about a routine that switches a `confirm` part on."""

from chipmcp import Bool, ToolError
from firmware import routines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.context import Context
    from chipmcp.hints import Json
    from firmware.routines.watch import Routine

PAGEABLE = True


async def ask(
    ctx: "Context", question: str, new: "Routine", entry: "Json", paused: "bool | None"
) -> "Json":
    if not ctx.can("elicitation"):
        raise ToolError("The user must confirm this, but this client cannot ask (no elicitation).")
    before = _version(new.name)
    # Some clients accept a form as it stands, with nobody there.
    answer = await ctx.elicit(question, Bool("confirm", "Allow it", default=False))
    if answer["action"] != "accept" or answer["content"]["confirm"] is not True:
        raise ToolError("The user did not confirm, so nothing changed.")
    if before != _version(new.name):
        raise ToolError("Another call changed this routine meanwhile, so this one was dropped.")
    if not new.is_own:
        routines.request.admit(new.name)
    routine = routines.changes.apply(new, dict(entry, confirmed=True), paused)
    return routines.report.describe(routine, entry)


def _version(name: str) -> "list[tuple[int, bool]]":
    return [(each.key, each.paused) for each in routines.entries if each.name == name]
