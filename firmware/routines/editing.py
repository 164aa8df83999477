"""The tools that make, pause and delete routines."""

import json

from chipmcp import Array, Bool, Object, ToolError, core
from chipmcp.base import memory
from firmware import routines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.context import Context
    from chipmcp.hints import Json, Pending

PAGEABLE = True

_BYTES = 1000  # of heap, for a routine with several conditions


def set(ctx: "Context") -> "Json | Pending":
    given = {key: value for key, value in ctx.arguments.items() if value not in (None, "", [])}
    known = routines.definition.KEYS.split()
    core.conversion.refuse_unknown(given, ["name", "paused"] + known)
    name = str(given.get("name", "")).strip().lower()
    paused = core.conversion.member(Bool(default=None), "paused", given.get("paused"))
    keys = {key: _unquoted(key, given[key]) for key in known if key in given}
    if keys or paused is None:
        entry = {"name": name, "keys": keys}
    elif paused:
        return routines.changes.pause(_find(name))
    else:
        entry = routines.store.get(_find(name))
    is_own = any(each.is_own and each.name == name for each in routines.entries)
    if is_own and keys:
        raise ToolError(_owned(name))
    try:
        plan = routines.loading.check(entry)
    except ValueError as error:
        raise ToolError("%s." % error)
    _require_room(name)
    if routines.loading.needs_consent(plan, entry["keys"]):
        return memory.holding(__name__, _ask(ctx, entry, is_own, paused))
    return routines.changes.apply(entry, is_own, paused)


def _unquoted(key: str, value: object) -> object:
    """Clients often send a list or an object as its JSON text."""
    if key in ("at", "days", "to") and isinstance(value, str) and value[0] in "[{":
        return core.conversion.member((Object if key == "to" else Array)(), key, value)
    return value


def _require_room(name: str) -> None:
    if not any(each.name == name for each in routines.entries):
        if len(routines.entries) >= (limit := routines.definition.LIMIT):
            raise ToolError("A board takes no more than %d routines. Delete one." % limit)
        if not memory.has_room(_BYTES):
            raise ToolError("The board has too little memory left for another routine.")


async def _ask(ctx: "Context", entry: "Json", is_own: bool, paused: "bool | None") -> "Json":
    if not ctx.can("elicitation"):
        raise ToolError("The user must confirm this, but this client cannot ask (no elicitation).")
    keys, before = entry["keys"], _version(entry["name"])
    terms = [key for key in routines.definition.KEYS.split() if key not in ("set", "notify")]
    question = "Let the routine %s switch on %s from now on, without asking each time? (%s)" % (
        entry["name"],
        keys["set"],
        "; ".join("%s %s" % (key, _words(keys[key])) for key in terms if key in keys),
    )
    # Some clients accept a form as it stands, with nobody there.
    answer = await ctx.elicit(question, Bool("confirm", "Allow it", default=False))
    if answer["action"] != "accept" or answer["content"]["confirm"] is not True:
        raise ToolError("The user did not confirm, so nothing changed.")
    if before != _version(entry["name"]):
        raise ToolError("Another call changed this routine meanwhile, so this one was dropped.")
    _require_room(entry["name"])
    return routines.changes.apply(dict(entry, confirmed=True), is_own, paused)


def _words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join("%s=%s" % (key, json.dumps(value[key])) for key in sorted(value))
    return " ".join((", ".join(value) if isinstance(value, list) else str(value)).split())


def delete(name: str) -> "Json":
    name = name.strip().lower()
    routine = _find(name, -1)
    if routine.is_own:
        raise ToolError(_owned(name))
    routines.changes.remove(routine)
    return {"deleted": name}


def _owned(name: str) -> str:
    return "%s is in device.toml, so it can only be paused: set its name and paused." % name


def _find(name: str, index: int = 0) -> "routines.watch.Routine":
    """A client's routine may have the name of one that device.toml gained later, and is last."""
    if found := [each for each in routines.entries if each.name == name]:
        return found[index]
    names = ", ".join(each.name for each in routines.entries) or "none"
    raise ToolError("There is no routine %s. The routines are: %s." % (name[:30], names))


def _version(name: str) -> "list[tuple[int, bool]]":
    return [(each.key, each.paused) for each in routines.entries if each.name == name]
