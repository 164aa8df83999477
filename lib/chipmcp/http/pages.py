"""Serves a file from flash, a block at a time."""

from .. import overlays
from ..codec import BLOCK
from .head import OK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .connection import Connection


async def send_page(connection: "Connection", path: str, headers: bytes) -> None:
    await overlays.http_reading.take_turn(connection)
    opening = connection.head.response(OK, None, headers)
    with open(path, "rb") as file:
        while block := file.read(BLOCK // 2):
            await connection.send_block(block, opening)
            opening = b""
    await connection.send_block(b"", opening, True)
    connection.bulky = False
