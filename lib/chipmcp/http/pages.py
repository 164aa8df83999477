"""Serves a file from flash, a block at a time."""

from ..encoding import BLOCK
from .connection import OK, start_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .connection import Connection
    from .head import Head

_TYPES = {"html": b"text/html; charset=utf-8", "css": b"text/css", "js": b"text/javascript"}


class Page:
    def __init__(self, path: str) -> None:
        self.path = path
        zipped = path.endswith(".gz")
        kind = _TYPES.get(path.split(".")[-1 - zipped], b"application/octet-stream")
        # A page that could be framed could be clicked on from another site.
        self.headers = (
            b"Content-Type: %s\r\n%sCache-Control: no-cache\r\nX-Frame-Options: DENY\r\n"
            % (
                kind,
                b"Content-Encoding: gzip\r\n" if zipped else b"",
            )
        )

    async def send(self, connection: "Connection", head: "Head") -> None:
        opening = start_of(head, OK, self.headers)
        with open(self.path, "rb") as file:
            while block := file.read(BLOCK):
                await connection.send_block(block, opening)
                opening = b""
        await connection.send_block(b"", opening, last=True)
