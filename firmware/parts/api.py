"""What an app does with parts. These are reached as `parts.read`, `parts.set` and so on."""

import asyncio

from chipmcp import ToolError
from chipmcp.base import memory
from firmware import parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from typing import Any

    from firmware.parts import Listener
    from firmware.parts.conditions import Comparison
    from firmware.parts.part import Reading

PAGEABLE = True


def read(id: str) -> "Awaitable[Reading]":
    """A new reading. Raises ToolError if the part has failed."""
    return _awaitable(lambda: parts.readings.read(parts.facts(id, True)))


def set(id: str, **arguments: object) -> "Awaitable[Reading]":
    """As the tool `ID_set`, through every guard but `confirm`. A refusal raises ToolError."""
    return _awaitable(lambda: parts.commands.carry_out(id, arguments, "app", True))


def on_change(id: str) -> "Callable[[Listener], Listener]":
    """Decorates a function that takes the new reading, whenever subscribers are told of one."""
    parts.facts(id)  # which refuses a wrong id
    return lambda listener: parts.listeners.append((id, listener)) or listener


def condition(text: str) -> "list[Comparison]":
    """For `part.holds`. Raises ValueError."""
    return parts.conditions.parse(text, {id: parts.facts(id)["fields"] for id in parts.ids})


def tell(listener: "Listener", id: str) -> None:
    """In a task of its own, so that it may wait, and its crash is reported like any task's."""
    try:
        reading = parts.readings.report(parts.facts(id, True))
    except ToolError as error:
        reading = {"value": None, "error": str(error)}
    asyncio.create_task(memory.holding(__name__, _call(listener, reading)))


async def _call(listener: "Listener", reading: "Reading") -> None:
    pending = listener(reading)
    if hasattr(pending, "send"):
        await pending


def _awaitable(action: "Callable[[], Any]") -> "Awaitable[Reading]":
    return memory.holding(__name__, _run(action))


async def _run(action: "Callable[[], Any]") -> "Reading":
    result = action()
    return result if isinstance(result, dict) else await result
