"""Sends a JSON reply that is too large for one write."""

from .. import overlays
from ..codec import BLOCK, blocks
from ..port import free_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Message
    from ..http.connection import Connection


def send_message(connection: "Connection", message: "Message") -> "Any":
    return overlays.holding(("http_sending", "paging", "quoting"), _send(connection, message))


async def _send(connection: "Connection", message: "Message") -> None:
    head, free = connection.head, free_memory()
    size = 400 if free < 64_000 else BLOCK if free < 128_000 else 4 * BLOCK
    status, head.rejected = head.status(), 0
    opening = head.response(status, None)
    for block in blocks(message, size):
        last = len(block) < size
        if last and opening:
            await connection.send(head.response(status, block))
        else:
            await connection.send_block(block, opening, last)
        opening = block = b""
