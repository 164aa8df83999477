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
    head, size = connection.head, BLOCK if free_memory() > 64_000 else 400
    status, head.rejected = head.status(), 0
    opening = head.response(status, None)
    for block in blocks(message, size):
        last = len(block) < size
        if last and opening:
            await connection.send(head.response(status, block))
        else:
            await connection.send_block(block, opening, last)
            connection.sending = True  # from here on, an error can only cut the reply short
        opening = block = b""
    connection.sending = False
