"""Sends a JSON reply that is too large for one write."""

from .. import heap
from ..codec import BLOCK, blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Message
    from ..http.connection import Connection


def send_message(connection: "Connection", message: "Message") -> "Any":
    return heap.holding(("http_sending", "paging", "quoting"), _send(connection, message))


async def _send(connection: "Connection", message: "Message") -> None:
    heap.make_room()  # a client that stops reading keeps all of this in the heap
    head, room = connection.head, heap.room
    size = 4 * BLOCK if room > heap.ROOMY else BLOCK if room > heap.ROOMY // 2 else 400
    status, head.rejected = head.status(), 0
    opening = head.response(status, None)
    for block in blocks(message, size):
        last = len(block) < size
        if last and opening:
            await connection.send(head.response(status, block))
        else:
            await connection.send_block(block, opening, last)
        opening = block = b""
