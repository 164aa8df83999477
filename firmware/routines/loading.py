"""Makes a routine of its line on flash."""

import binascii
import json

from chipmcp import ToolError
from firmware import parts, routines, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any, Json
    from firmware.routines.watch import Routine

PAGEABLE = True


def make(entry: "Json", is_own: bool) -> "tuple[Routine, bool]":
    """The routine, which may be broken, and whether it switches a `confirm` part on."""
    outputs = [id for id in parts.ids if hasattr(system.parts[id], "is_on")]
    try:
        plan = routines.definition.parse(entry["name"], entry["keys"])
        is_on = routines.binding.bind(plan, entry["keys"], outputs, _condition, _wants_on)
    except ValueError as error:
        routine = with_plan(entry, is_own, {})
        routine.error = str(error)
        return routine, False
    return with_plan(entry, is_own, plan), is_on and "confirm" in parts.facts(plan["set"])


def with_plan(entry: "Json", is_own: bool, plan: "Json") -> "Routine":
    routine = routines.watch.Routine()
    routine.name, routine.key = entry["name"], _checksum(entry["keys"])
    routine.plan = {key: _compact(plan[key]) for key in plan}
    if is_own:
        routine.is_own = True
    return routine


def _compact(value: "Any") -> "Any":
    """In tuples, and with each part's own copy of its id, to spare the heap."""
    if isinstance(value, list):
        return tuple([_compact(item) for item in value])
    return system.parts[value].id if value in system.parts else value


def _condition(text: str) -> "Any":
    """Passed itself, `parts.condition` would keep its module in the heap throughout."""
    return parts.condition(text)


def _wants_on(id: str, arguments: "Json") -> bool:
    try:
        arguments = parts.commands.checked(id, arguments)
    except ToolError as error:
        raise ValueError(str(error))
    return parts.commands.wants_on(id, arguments)


def _checksum(keys: "Json") -> int:
    """Of a definition, whatever order its dicts are in. It is a small integer."""
    pairs = [(key, _checksum(item) if type(item) is dict else item) for key, item in keys.items()]
    return binascii.crc32(json.dumps(sorted(pairs)).encode()) >> 3
