"""A part's reading, as clients and apps get it."""

from chipmcp import ToolError
from firmware import parts, system
from firmware.parts.part import URI

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable
    from typing import Any

    from firmware.parts import Facts
    from firmware.parts.part import Reading

PAGEABLE = True


def read(facts: "Facts") -> "Reading | Awaitable[Reading]":
    """The answer comes from a measurement that began after the question."""
    part: "Any" = system.parts[facts["id"]]
    if not hasattr(part, "poll"):
        return report(facts)
    measuring = parts.sensor.measuring
    is_asked = part not in measuring and part.poll()
    if is_asked and part not in measuring:
        return report(facts)
    return parts.waiting.for_one(facts, is_asked)


def resource(id: str) -> "Any":
    """device://sensors/ID, where `_all` is no part's id."""
    return parts.waiting.for_all(False, True) if id == "_all" else read(parts.facts(id, True))


def report(facts: "Facts") -> "dict[str, Any]":
    part: "Any" = system.parts[facts["id"]]
    reading = part.reading
    if not reading:
        raise ToolError("%s has no reading yet." % part.id)
    if isinstance(reading, str):
        raise ToolError("%s failed (%s). Check its wiring." % (part.id, reading))
    reading = dict(reading, uri=URI + part.id, unit=facts.get("unit", ""))
    if limit := getattr(part, "limit", 0):
        reading["off_in"] = max(limit - part.age() + 50, 0) // 100 / 10
    if "states" in facts:
        reading["state"] = facts["states"][bool(reading["value"])]
        if reading["state"] == facts.get("bad"):
            reading["bad"] = True
    return reading
