"""Connected and listening sockets. They wait as asyncio's streams do, without their copying."""

import asyncio
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

if TYPE_CHECKING or sys.implementation.name == "micropython":
    import select
    import socket

    _scheduler: "Any" = asyncio.core  # pyright: ignore[reportAttributeAccessIssue]

    # All links share it, since what is left in it is copied out before the next wait.
    _buffer = memoryview(bytearray(1420))  # one TCP segment

    class Link:
        """A connected socket. It may have one reading task and one writing task."""

        unsent: "memoryview | None" = None
        beneath: "Any" = None  # under a TLS socket, which forgets it when a handshake fails

        def __init__(self, connected: "Any") -> None:
            connected.setblocking(False)
            self.socket = connected

        def read(self) -> "bytes | None":
            """What has arrived: None if nothing has, and no bytes once the peer has closed."""
            count = self.socket.readinto(_buffer, 1000)
            return None if count is None else bytes(_buffer[:count])

        def receive(self) -> "Any":
            """Await this for the next bytes, or for none once the peer has closed."""
            while True:
                yield _scheduler._io_queue.queue_read(self.socket)
                if (data := self.read()) is not None:
                    return data

        def has_input(self) -> bool:
            poller = select.poll()
            poller.register(self.socket, select.POLLIN)
            return bool(poller.poll(0))

        def write(self, data: "bytes | memoryview") -> bool:
            """Send what fits now. After False, await drain() before writing again."""
            count = self.socket.write(data)
            if count == len(data):
                return True
            self.unsent = memoryview(data)[count or 0 :]
            return False

        def write_pieces(self, pieces: "tuple[bytes, ...]") -> bool:
            """As `write`, in one segment, which takes no block of the heap."""
            if sum(map(len, pieces)) > len(_buffer):
                return self.write(b"".join(pieces))
            end = 0
            for piece in pieces:
                _buffer[end : end + len(piece)] = piece
                end += len(piece)
            if not self.write(_buffer[:end]):
                self.unsent = memoryview(bytes(self.unsent or b""))
            return not self.unsent

        def drain(self) -> "Any":
            while self.unsent:
                yield _scheduler._io_queue.queue_write(self.socket)
                self.unsent = self.unsent[self.socket.write(self.unsent) or 0 :]
            self.unsent = None

        def close(self) -> None:
            _scheduler._io_queue.map.pop(id(self.socket), None)
            self.socket.close()
            if self.beneath:
                self.beneath.close()

    def link_to(connected: "Any", ssl: "Any", **options: "Any") -> Link:
        """With an SSLContext, the link has TLS, and `options` are those of wrap_socket()."""
        try:
            connected.setsockopt(6, 1, 1)  # TCP_NODELAY, which the unix port does not name
            if not ssl:
                return Link(connected)
            link = Link(ssl.wrap_socket(connected, do_handshake_on_connect=False, **options))
            link.beneath = connected
            return link
        except BaseException:
            connected.close()
            raise

    class Acceptor(Link):
        """A listening socket. Unlike asyncio's server, it accepts only when asked to."""

        only_from: "str | None" = None  # the one address that may connect

        def __init__(self, host: str, port: int, ssl: "Any") -> None:
            address = socket.getaddrinfo(host, port)[0]
            listener = socket.socket(address[0])
            super().__init__(listener)
            self.ssl = ssl
            try:
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                listener.bind(address[-1])
                # A chip has room for six. Asked for more, it resets the seventh, where it would
                # otherwise let that one's client try again.
                listener.listen(6 if sys.platform == "esp32" else 64)
            except OSError:
                listener.close()
                raise

        def accept(self) -> "Any":
            """Await this for the next link."""
            yield _scheduler._io_queue.queue_read(self.socket)
            connected, peer = self.socket.accept()
            if self.only_from and peer[0] != self.only_from:
                connected.close()
                raise OSError("refused")
            return link_to(connected, self.ssl, server_side=True)

else:
    from .cpython import Acceptor, Link  # noqa: F401
