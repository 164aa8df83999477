"""Serves a file from flash, a block at a time."""

from ..codec import BLOCK
from .head import OK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .connection import Connection


async def send_page(connection: "Connection", path: str, headers: bytes) -> None:
    opening = connection.head.response(OK, None, headers)
    with open(path, "rb") as file:
        while block := file.read(BLOCK):
            await connection.send_block(block, opening)
            opening = b""
    await connection.send_block(b"", opening, True)
