"""Reads a body that takes several segments."""

import asyncio

from .. import heap, overlays
from ..codec import BLOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..http.connection import Connection


def collect(connection: "Connection", data: bytes) -> "Any":
    """Await this for the body that starts with `data`, and what follows it."""
    return heap.holding(("http_reading", "http_body"), _collect(connection, data))


def take_turn(connection: "Connection") -> "Any":
    """Await this until no other connection of the same trust moves much. Then it is `bulky`."""
    return heap.holding(("http_reading",), _take_turn(connection))


async def _collect(connection: "Connection", data: bytes) -> "tuple[Any, bytes]":
    if (connection.head.length or 0) > 2 * BLOCK:
        await _take_turn(connection)
    connection.listener.server.make_room()
    body = overlays.http_body.Body(connection.head.length, connection.listener.server.limits, False)
    while (rest := body.feed(data)) is None:
        if body.size > 2 * BLOCK:
            await _take_turn(connection)
        data = await connection.receive()
    connection.bulky = False
    return body.take(), rest


async def _take_turn(connection: "Connection") -> None:
    others = connection.listener.connections
    while not connection.bulky:
        if any(other.bulky and other.trusted is connection.trusted for other in others):
            await asyncio.sleep(0.02)
        else:
            connection.bulky = True
