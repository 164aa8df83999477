"""Sends a reply that is never whole in RAM.

A packet begins with its size. So such a reply is made twice: once to measure it, and once to send.
"""

import asyncio

from .. import core
from ..base.codec import BLOCK, as_parts, blocks
from ..base.errors import McpError
from ..base.memory import has_room
from .connection import OVERHEAD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Message
    from .connection import Client, Connection

PAGEABLE = True


async def send(connection: "Connection", client: "Client", message: "Message") -> None:
    has_room(4 * BLOCK)  # for a block and its copies; the reply is due in any case
    size, block, error = 0, b"", None
    try:
        for block in blocks(message):
            size += len(block)
        if size + OVERHEAD > connection.largest:
            limit = "The reply is larger than the broker allows (%d bytes)" % connection.largest
            raise McpError(-32603, limit)
    except Exception as failure:  # such as a file in the reply that cannot be read
        error = failure
    if not error and size >= BLOCK:
        error, block = await _stream(connection, client, message, size), b""
    if error:
        start = [part[:128] for part in as_parts(message)[:3] if isinstance(part, bytes)]
        block = core.failures.reply(client, core.failures.id_in(b"".join(start)), error)
    if type(message) is list:
        message.clear()  # a waiting task's spent stack slots would keep its text alive
    if block:
        await connection.write(connection.heading(client.topic, len(block)) + block)


async def _stream(
    connection: "Connection", client: "Client", message: "Message", size: int
) -> "Exception | None":
    """If a file has changed meanwhile, the packet is still filled, but with no valid JSON."""
    pending, error = blocks(message), None
    await connection.write(connection.heading(client.topic, size))
    while size >= 0:
        wanted, block = min(size, BLOCK), b""
        try:
            block = b"" if error else next(pending)
        except Exception as failure:
            error = failure
        if error or len(block) != wanted:
            error = error or McpError(-32603, "The reply changed while it was being sent")
            block = b" " * wanted
        if block:
            await connection.write(block)
        size -= BLOCK
        await asyncio.sleep(0)  # other transports take their turns
    return error
