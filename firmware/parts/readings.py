"""A part's reading, as clients and apps get it."""

import asyncio
from collections import OrderedDict

from chipmcp import ToolError
from chipmcp.base import memory
from firmware import parts, system
from firmware.parts.part import URI

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Sequence
    from typing import Any

    from firmware.parts import Facts, Listener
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
    return memory.holding(__name__, _measured([part], is_asked, lambda: report(facts)))


def resource(id: str) -> "Reading | Awaitable[Reading]":
    """device://sensors/ID, where `_all` is no part's id."""
    return latest() if id == "_all" else read(parts.facts(id, True))


def read_all(fresh: bool) -> "Reading | Awaitable[Reading]":
    sensors = [part for part in system.parts.values() if hasattr(part, "poll")]
    if fresh and sensors:
        return memory.holding(__name__, _measured(sensors, False, latest))
    return latest()


async def _measured(
    sensors: "Sequence[Any]", is_asked: bool, answer: "Callable[[], Reading]"
) -> "Reading":
    if not is_asked:
        await _ended(sensors)
        for sensor in sensors:
            while not sensor.poll():
                await asyncio.sleep_ms(20)
    await _ended(sensors)
    return answer()


async def _ended(sensors: "Sequence[Any]") -> None:
    """Wait for the measurements that are under way, and not for those that follow them."""
    measuring = parts.sensor.measuring
    for task in [measuring[sensor] for sensor in sensors if sensor in measuring]:
        while task in measuring.values():
            await asyncio.sleep_ms(20)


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


def latest() -> "Reading":
    """Of every part, by its id."""
    if not memory.has_room(300 * len(parts.ids), True):
        raise ToolError("The device is short of memory. Try again, or read one part.")
    found = OrderedDict()
    for id in parts.ids:
        try:
            found[id] = report(parts.facts(id, True))
            del found[id]["uri"]
        except ToolError as error:
            found[id] = {"error": str(error)}
    return found


def tell(listener: "Listener", id: str) -> None:
    """In a task of its own, so that it may wait, and its crash is reported like any task's."""
    try:
        reading = report(parts.facts(id, True))
    except ToolError as error:
        reading = {"value": None, "error": str(error)}
    asyncio.create_task(memory.holding(__name__, _call(listener, reading)))


async def _call(listener: "Listener", reading: "Reading") -> None:
    pending = listener(reading)
    if hasattr(pending, "send"):
        await pending
