"""Reads that may have to wait. This stays loaded all the while, so it holds nothing else."""

import asyncio

from chipmcp import ToolError
from chipmcp.base import memory
from firmware import parts, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Sequence
    from typing import Any

    from firmware.parts import Facts
    from firmware.parts.part import Reading

PAGEABLE = True


def for_one(facts: "Facts", is_asked: bool) -> "Awaitable[Reading]":
    return memory.holding(__name__, _one(facts, is_asked))


def for_all(fresh: bool, as_text: bool = False) -> object:
    """The tool `self.get_readings`."""
    return (not fresh and _latest(as_text)) or memory.holding(__name__, _all(fresh, as_text))


async def _one(facts: "Facts", is_asked: bool) -> "Reading":
    sensors = [system.parts[facts["id"]]]
    await (_ended if is_asked else _measured)(sensors)
    return parts.readings.report(facts)


async def _all(fresh: bool, as_text: bool) -> object:
    if fresh:
        await _measured([part for part in system.parts.values() if hasattr(part, "poll")])
    for _ in range(50):  # for other replies to go out, and leave room
        if readings := _latest(as_text):
            return readings
        await asyncio.sleep_ms(100)
    raise ToolError("The device is short of memory. Try again, or read one part.")


def _latest(as_text: bool) -> object:
    """None if there is no room for them, and for the code that writes them."""
    if not memory.has_room(100 * len(parts.ids) + 2 * memory.MODULE, True):
        return None
    readings = parts.overview.Readings()
    return readings.text() if as_text else readings


async def _measured(sensors: "Sequence[Any]") -> None:
    await _ended(sensors)
    for sensor in sensors:
        while not sensor.poll():
            await asyncio.sleep_ms(20)
    await _ended(sensors)


async def _ended(sensors: "Sequence[Any]") -> None:
    """Wait for the measurements that are under way, and not for those that follow them."""
    tasks = [parts.sensor.measuring.get(sensor) for sensor in sensors]
    for sensor, task in zip(sensors, tasks):
        while task and parts.sensor.measuring.get(sensor) is task:
            await asyncio.sleep_ms(20)
