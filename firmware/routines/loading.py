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
    routine, keys = routines.watch.Routine(), entry["keys"]
    routine.name, routine.key = entry["name"], _checksum(keys)
    if is_own:
        routine.is_own = True
    outputs = [id for id in parts.ids if hasattr(system.parts[id], "is_on")]
    try:
        plan = routines.definition.parse(routine.name, keys)
        is_on = routines.binding.bind(plan, keys, outputs, _condition, _wants_on)
    except ValueError as error:
        routine.error = str(error)
        return routine, False
    routine.plan = plan
    return routine, is_on and "confirm" in parts.facts(plan["set"])


def _condition(text: str) -> "tuple[Any, ...]":
    """In tuples, and with the part's own copy of its id, to spare the heap."""
    return tuple(tuple([system.parts[each[0]].id] + each[1:]) for each in parts.condition(text))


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
