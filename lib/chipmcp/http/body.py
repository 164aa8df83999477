"""Collects a body, plain or chunked, from bytes however they are split."""

import asyncio

from .. import http
from ..base import memory
from ..base.codec import BLOCK
from .head import bad_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..base.limits import Limits
    from ..hints import Pending
    from .connection import Connection

PAGEABLE = True


def read(connection: "Connection") -> "Pending":
    """Await this for the body of the connection's request."""
    return memory.holding(__name__, _read(connection))


async def _read(connection: "Connection") -> bytes:
    body = Body(connection.head.length, connection.listener.server.limits)
    data, connection.data, granted = connection.data, b"", BLOCK
    while (rest := body.feed(data)) is None:
        if body.size > granted:
            granted = body.size if connection.head.length else min(2 * body.size, body.limits.body)
            await _make_room(connection, granted)
        elif granted > 4096:  # among their garbage, the pieces would split the last large gap
            memory.has_gaps(4 * BLOCK)
        data = await connection.receive()
    connection.data, connection.bulky = rest, False
    return body.take()


async def _make_room(connection: "Connection", size: int) -> None:
    """Long bodies take turns where there is no room for several. The rest wait in their sockets."""
    others = connection.listener.connections
    while not connection.bulky and any(each.bulky for each in others):
        if memory.has_room(size):
            break
        await asyncio.sleep(0.05)
    connection.bulky = True
    if not memory.has_gaps(memory.BODY_COPIES * size, size):
        raise http.refusals.no_room()


class Body:
    """The caller checks an announced length against the limit. Chunks are checked here."""

    def __init__(self, length: "int | None", limits: "Limits") -> None:
        """A length of None means chunked."""
        self.limits = limits
        self.pieces = [b""]
        self.size = self.remaining = length or 0  # announced so far, and not yet seen of that
        self.expected = "size" if length is None else None  # the next line: size, end or trailer
        self.line = b""
        self.spare = limits.head  # for chunk extensions and trailers

    def feed(self, data: bytes) -> "bytes | None":
        """Return what follows the body once it is whole, and None until then."""
        start = 0
        while True:
            if self.remaining:
                piece = data[start : start + self.remaining]
                if len(self.pieces[-1]) < 256:  # tiny pieces would cost more than they hold
                    self.pieces[-1] += piece
                else:
                    self.pieces.append(piece)
                start += len(piece)
                self.remaining -= len(piece)
                if self.remaining:
                    return None
            if not self.expected:
                return data[start:]
            end = data.find(b"\n", start) + 1
            self.line += data[start : end or len(data)]
            if len(self.line) > min(self.spare, 256):
                raise bad_request("Chunk extensions or trailers are too long")
            if not end:
                return None
            line, self.line, start = self.line, b"", end
            if line.find(b"\r") != len(line) - 2 or len(line) < 2 or b"\0" in line:
                raise bad_request("Malformed chunk")
            self._take_line(line[:-2])

    def _take_line(self, line: bytes) -> None:
        if self.expected == "trailer":
            self.spare -= len(line)
            if not line:
                self.expected = None
            else:
                http.parser.parse_fields([line])  # for its checks
        elif self.expected == "end":
            if line:
                raise bad_request("A chunk is longer than it said")
            self.expected = "size"
        else:
            digits = line.partition(b";")[0].rstrip(b" \t")
            if not 0 < len(digits) <= 20 or digits.strip(b"0123456789abcdefABCDEF"):
                raise bad_request("Malformed chunk size")
            self.spare -= len(line) - len(digits)
            self.remaining = int(b"0x" + digits, 16)
            self.size += self.remaining
            if self.size > self.limits.body:
                raise http.refusals.too_large(self.limits)
            self.expected = "end" if self.remaining else "trailer"

    def take(self) -> bytes:
        """What has arrived since the last call."""
        data = b"".join(self.pieces)
        self.pieces[:] = [b""]
        return data
