"""Everything that differs between the two interpreters: sockets, clocks, memory and tracebacks."""

import asyncio
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any

if TYPE_CHECKING or sys.implementation.name == "micropython":
    import socket
    from gc import mem_free as free_memory
    from time import ticks_ms

    # One TCP segment. All links share it, since each read is copied out before the next wait.
    _buffer = memoryview(bytearray(1460))

    def print_exception(error: BaseException) -> None:
        sys.print_exception(error, sys.stderr)

    class Link:
        """A connected socket. It may have one reading task and one writing task."""

        def __init__(self, connected: "Any") -> None:
            connected.setblocking(False)
            self.stream: "Any" = asyncio.StreamReader(connected)  # pyright: ignore

        async def receive(self) -> bytes:
            """The next bytes, or none once the peer has closed."""
            count = None
            while count is None:
                count = await self.stream.readinto(_buffer)
            return bytes(_buffer[:count])

        def write(self, data: bytes) -> bool:
            """Send what fits now. After False, await drain() before writing again."""
            self.stream.write(data)
            return not self.stream.out_buf

        def drain(self) -> "Any":
            return self.stream.drain()

        def close(self) -> None:
            self.stream.s.close()

    class Acceptor(Link):
        """A listening socket. Unlike asyncio's server, it accepts only when asked to."""

        def __init__(self, host: str, port: int, ssl: "Any") -> None:
            address = socket.getaddrinfo(host, port)[0]
            listener = socket.socket(address[0])
            super().__init__(listener)
            self.ssl = ssl
            try:
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                listener.bind(address[-1])
                listener.listen(64)
            except OSError:
                listener.close()
                raise

        async def accept(self) -> Link:
            await self.stream.read(0)  # waits until a client is there
            connected = self.stream.s.accept()[0]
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

else:
    from .cpython import Acceptor, Link, free_memory, print_exception, ticks_ms  # noqa: F401


def elapsed(since: "Any") -> int:
    """Milliseconds since a reading of ticks_ms(). Right for 12 days, across the counter's wrap."""
    return (ticks_ms() - since) & 0x3FFFFFFF
