"""Reads what a client asks of the routines, and refuses what it may not have."""

from chipmcp import Array, Bool, Object, ToolError, core
from firmware import routines, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json
    from firmware.routines.watch import Routine

PAGEABLE = True

_BYTES = 700  # of heap, for a routine with two conditions
_ALWAYS = 3  # so many fit in what is kept free for requests
_OWN = "%s is in device.toml, so it can only be paused: set its name and paused."


def read(arguments: "Json") -> "tuple[str, Json, bool | None]":
    """The name, the routine's keys, and `paused`. A form's empty field counts as left out."""
    given = {key: value for key, value in arguments.items() if value not in (None, "", [], {})}
    name, paused = str(given.pop("name", "")).strip().lower(), given.pop("paused", None)
    if paused is not None and type(paused) is not bool:
        paused = core.conversion.member(Bool(), "paused", paused)
    return name, given and _keys(given, _known()), paused


def _known() -> "list[str]":
    return list(routines.definition.KEYS.split())


def _keys(given: "Json", known: "list[str]") -> "Json":
    keys = {key: _unquoted(key, given[key]) for key in known if key in given}
    if len(keys) < len(given):  # some clients add keys of their own
        core.conversion.refuse_unknown(given, ["name", "paused"] + known)
    return keys


def _unquoted(key: str, value: object) -> object:
    """Clients often send a list or an object as its JSON text."""
    if key in ("at", "days", "to") and isinstance(value, str) and value[0] in "[{":
        return core.conversion.member((Object if key == "to" else Array)(), key, value)
    return value


def admit(name: str) -> None:
    """For a routine that is to be made or replaced."""
    for routine in routines.entries:
        if routine.name == name:
            if routine.is_own:
                raise ToolError(_OWN % name)
            return
    if len(routines.entries) >= (limit := routines.definition.LIMIT):
        raise ToolError("A board takes no more than %d routines. Delete one." % limit)
    if not has_room():
        raise ToolError("The board's memory has no room for another routine. Delete one.")


def has_room() -> bool:
    """For one more from a client. Measured now, it would depend on the code that is loaded."""
    return sum(not each.is_own for each in routines.entries) < _ALWAYS + system.room // _BYTES


def find(name: str, is_to_go: bool) -> "Routine":
    """A client's routine may have the name of one that device.toml gained later. It is last."""
    found = [each for each in routines.entries if each.name == name.strip().lower()]
    if not found:
        names = ", ".join(each.name for each in routines.entries) or "none"
        raise ToolError("There is no routine %s. The routines are: %s." % (name[:30], names))
    if is_to_go and found[-1].is_own:
        raise ToolError(_OWN % name)
    return found[-1 if is_to_go else 0]
