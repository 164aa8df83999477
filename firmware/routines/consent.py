"""Asks the user about a routine that switches a `confirm` part on."""

import json

from chipmcp import Bool, ToolError
from firmware import parts, routines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.context import Context
    from chipmcp.hints import Json
    from firmware.routines.watch import Routine

PAGEABLE = True


async def ask(ctx: "Context", new: "Routine", entry: "Json", paused: "bool | None") -> "Json":
    if not ctx.can("elicitation"):
        raise ToolError("The user must confirm this, but this client cannot ask (no elicitation).")
    before = _version(new.name)
    # Some clients accept a form as it stands, with nobody there.
    answer = await ctx.elicit(
        _question(new, entry["keys"]), Bool("confirm", "Allow it", default=False)
    )
    if answer["action"] != "accept" or answer["content"]["confirm"] is not True:
        raise ToolError("The user did not confirm, so nothing changed.")
    if before != _version(new.name):
        raise ToolError("Another call changed this routine meanwhile, so this one was dropped.")
    if not new.is_own:
        routines.request.admit(new.name)
    return routines.changes.apply(new, dict(entry, confirmed=True), paused)


def _version(name: str) -> "list[tuple[int, bool]]":
    return [(each.key, each.paused) for each in routines.entries if each.name == name]


def _question(routine: "Routine", keys: "Json") -> str:
    """Without `notify`, which is any text that the client likes."""
    shown = [key for key in routines.definition.KEYS.split() if key not in ("set", "notify")]
    return "%s The routine %s would do so by itself from now on: %s." % (
        parts.facts(routine.plan["set"])["question"],
        routine.name,
        "; ".join("%s %s" % (key, _words(keys[key])) for key in shown if key in keys),
    )


def _words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join("%s=%s" % (name, json.dumps(value[name])) for name in sorted(value))
    return " ".join((", ".join(value) if isinstance(value, list) else str(value)).split())
