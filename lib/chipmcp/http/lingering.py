"""Sends a refusal, and waits for the client to stop. It stays loaded meanwhile, so it is small."""

from ..base import memory
from ..base.port import ticks_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Pending
    from .connection import Connection

PAGEABLE = True


def after(connection: "Connection", response: bytes) -> "Pending":
    connection.data = b""
    connection.trusted = connection.receiving = connection.bulky = False
    return memory.holding(__name__, _linger(connection, response))


async def _linger(connection: "Connection", response: bytes) -> None:
    """Closing on unread input resets the connection, and the answer may be lost."""
    try:
        await connection.send(response)
        connection.lingering = True
        for _ in range(1024):
            connection.since = ticks_ms()
            await connection.receive()
    except (OSError, EOFError):
        pass
