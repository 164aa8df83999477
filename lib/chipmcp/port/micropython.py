"""Sockets, clocks and tracebacks on MicroPython."""

import asyncio
import socket
import sys
from time import ticks_ms as ticks_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

Flag = asyncio.ThreadSafeFlag

# One TCP segment. All links share it, since each read is copied out before the next wait.
_BUFFER = memoryview(bytearray(1460))


def print_exception(error: BaseException) -> None:
    sys.print_exception(error, sys.stderr)


class Link:
    """A connected socket. It may have one reading task and one writing task."""

    def __init__(self, connected: "Any") -> None:
        connected.setblocking(False)
        self.stream: "Any" = asyncio.StreamReader(connected)  # pyright: ignore[reportCallIssue]

    async def receive(self) -> bytes:
        """The next bytes, or none once the peer has closed."""
        count = None
        while count is None:
            count = await self.stream.readinto(_BUFFER)
        return bytes(_BUFFER[:count])

    def write(self, data: bytes) -> bool:
        """Send what fits now. After False, await drain() before writing again."""
        stream = self.stream
        stream.write(data)
        return not stream.out_buf

    async def drain(self) -> None:
        await self.stream.drain()

    def close(self) -> None:
        self.stream.s.close()


class Acceptor:
    """A listening socket. Unlike asyncio's server, it accepts only when asked to."""

    def __init__(self, host: str, port: int, ssl: "Any") -> None:
        family, _, _, _, address = socket.getaddrinfo(host, port)[0]
        self.socket = listener = socket.socket(family)
        self.ssl = ssl
        self.link = Link(listener)
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
            listener.listen(64)
        except OSError:
            listener.close()
            raise

    async def accept(self) -> Link:
        await self.link.stream.read(0)  # waits until a client is there
        connected = self.socket.accept()[0]
        try:
            connected.setsockopt(6, 1, 1)  # TCP_NODELAY, which the unix port does not name
            if self.ssl:
                connected = self.ssl.wrap_socket(
                    connected, server_side=True, do_handshake_on_connect=False
                )
            return Link(connected)
        except BaseException:
            connected.close()
            raise

    def close(self) -> None:
        self.socket.close()
