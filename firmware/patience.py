"""Has a handler wait for the room that it needs, which a measurement or a reply will soon free."""

import asyncio

from chipmcp import ToolError
from chipmcp.base import memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any, Handler, Pending

PAGEABLE = True

_TRIES = 25  # five a second


def when_room(size: int, handler: "Handler", *arguments: "Any") -> "Pending":
    """Call it only once `has_room` has said no, so that no other request loads this module."""
    return memory.holding(__name__, _wait(size, handler, arguments))


async def _wait(size: int, handler: "Handler", arguments: "tuple[Any, ...]") -> "Any":
    for _ in range(_TRIES):
        await asyncio.sleep(0.2)
        if memory.has_room(size, True):
            result = handler(*arguments)
            return await result if hasattr(result, "send") else result
    raise ToolError("The device is short of memory. Try again in a moment.")
