"""Makes routines of their lines on flash, and sets them going."""

import binascii
import json

from chipmcp import ToolError
from firmware import clock, parts, routines, system
from firmware.parts import part
from firmware.routines import watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any, Json

PAGEABLE = True


def check(entry: "Json") -> "Json":
    """Its plan. Raises ValueError."""
    return routines.definition.parse(entry["name"], entry["keys"], _condition, _wants_on)


def _condition(text: str) -> "tuple[Any, ...]":
    """In tuples, and with the part's own copy of its id, to spare the heap."""
    return tuple(tuple([system.parts[each[0]].id] + each[1:]) for each in parts.condition(text))


def _wants_on(id: str, arguments: "Json") -> bool:
    outputs = [each for each in parts.ids if hasattr(system.parts[each], "is_on")]
    if id not in outputs:
        raise ValueError(
            "set: There is no output %s. The outputs are: %s" % (id, ", ".join(outputs))
        )
    try:
        return parts.commands.wants_on(id, parts.commands.checked(id, arguments))
    except ToolError as error:
        raise ValueError("to: %s" % str(error).rstrip("."))


def needs_consent(plan: "Json", keys: "Json") -> bool:
    id = plan.get("set")
    return bool(id and parts.facts(id).get("confirm") and _wants_on(id, keys["to"]))


def checksum(keys: "Json") -> int:
    """Of a definition, whatever order its dicts are in. It is a small integer."""
    pairs = [(key, checksum(item) if type(item) is dict else item) for key, item in keys.items()]
    return binascii.crc32(json.dumps(sorted(pairs)).encode()) >> 3


def make(entry: "Json", is_own: bool) -> watch.Routine:
    routine = watch.Routine()
    routine.name, routine.key = entry["name"], checksum(entry["keys"])
    if is_own:
        routine.is_own = True
    try:
        if not is_own and any(
            each.is_own and each.name == routine.name for each in routines.entries
        ):
            raise ValueError("device.toml now has a routine of this name")
        plan = check(entry)
        if not (is_own or entry.get("confirmed")) and needs_consent(plan, entry["keys"]):
            raise ValueError("%s now needs the user's consent, so set it again" % plan["set"])
        routine.plan = plan
    except ValueError as error:
        routine.error = str(error)
    return routine


def start(routine: watch.Routine) -> None:
    """Of what it held before a boot, only a time window is taken up. `when` starts afresh."""
    plan = routine.plan
    if routine.paused:
        routine.plan = plan = {}
    if routine.state and "at" in plan and "ends" in plan:
        output: "Any" = system.parts[plan["set"]]
        routine.state, routine.offs = watch.WAITING, output.offs
    elif routine.state:
        routine.state = routine.end = routine.cooled = 0
    if plan:
        routines.engine.reset(routine, clock.now(), True)


def start_watching() -> None:
    if watch not in part.steppers:
        part.steppers.append(watch)
        system.cleanups.append((watch.flush,))
