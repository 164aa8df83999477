"""What `memory`, `port`, `sockets` and `outgoing` take from MicroPython, on CPython."""

import asyncio
import select
import socket
import ssl as tls
import time
from collections import deque
from collections.abc import Callable
from traceback import print_exception as print_exception
from typing import cast


def ticks_ms() -> int:
    return time.monotonic_ns() // 1_000_000 & 0x3FFFFFFF


def collect() -> None:
    """CPython has no budget to keep."""


def threshold(amount: int) -> None:
    """CPython decides for itself when to collect."""


def mem_alloc() -> int:
    return 0


def mem_free() -> int:
    return 1 << 30


class Link(asyncio.BufferedProtocol):
    def __init__(self, on_connect: Callable[["Link"], None] | None = None) -> None:
        self.on_connect = on_connect
        self.buffer = bytearray(1000)
        self.pieces: deque[bytes] = deque()
        self.ended = self.lost = self.paused = False
        self.changed = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.socket = transport.get_extra_info("socket")
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self.on_connect:
            self.on_connect(self)

    def get_buffer(self, sizehint: int) -> memoryview:
        return memoryview(self.buffer)

    def buffer_updated(self, nbytes: int) -> None:
        self.pieces.append(bytes(self.buffer[:nbytes]))
        if len(self.pieces) > 16:
            self.transport.pause_reading()
        self.changed.set()

    def eof_received(self) -> bool:
        self.ended = True
        self.changed.set()
        return not self.transport.get_extra_info("sslcontext")  # plain TCP can still be written to

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended = self.lost = True
        self.changed.set()

    def pause_writing(self) -> None:
        self.paused = True

    def resume_writing(self) -> None:
        self.paused = False
        self.changed.set()

    def read(self) -> bytes | None:
        if self.pieces:
            return self.pieces.popleft()
        if self.ended:
            return b""
        self.transport.resume_reading()
        return None

    async def receive(self) -> bytes:
        while (data := self.read()) is None:
            await self._change()
        return data

    def has_input(self) -> bool:
        return bool(self.pieces or self.ended or _is_readable(self.socket))

    def write(self, data: bytes) -> bool:
        if self.lost:
            raise ConnectionResetError("the peer has hung up")
        self.transport.write(data)
        return not (self.paused or self.transport.is_closing())

    def write_pieces(self, pieces: tuple[bytes, ...]) -> bool:
        return self.write(b"".join(pieces))

    async def drain(self) -> None:
        while self.paused and not self.lost:
            await self._change()
        if self.transport.is_closing():
            raise ConnectionResetError("the peer has hung up")

    def close(self) -> None:
        self.transport.close()

    async def _change(self) -> None:
        self.changed.clear()
        await self.changed.wait()


class Acceptor:
    only_from: str | None = None

    def __init__(self, host: str, port: int, ssl: tls.SSLContext | None) -> None:
        family = socket.getaddrinfo(host, port)[0][0]
        self.socket = socket.create_server((host, port), family=family)
        self.links: asyncio.Queue[Link] = asyncio.Queue()
        self.ssl = ssl
        self.server: asyncio.Server | None = None

    async def accept(self) -> Link:
        if not self.server:
            self.server = await asyncio.get_running_loop().create_server(
                lambda: Link(self.links.put_nowait),
                sock=self.socket,
                ssl=self.ssl,
                start_serving=False,
            )
            await self.server.start_serving()
        link = await self.links.get()
        if self.only_from and link.transport.get_extra_info("peername")[0] != self.only_from:
            link.close()
            raise OSError("refused")
        return link

    def has_input(self) -> bool:
        return not self.links.empty() or _is_readable(self.socket)

    def close(self) -> None:
        (self.server or self.socket).close()
        while not self.links.empty():
            self.links.get_nowait().close()


def _is_readable(connected: socket.socket) -> bool:
    return bool(select.select([connected], [], [], 0)[0])


def trusting(ca: str | None) -> tls.SSLContext:
    return tls.create_default_context(cafile=ca)


async def connect(host: str, port: int, ssl: tls.SSLContext | None) -> Link:
    return (await asyncio.get_running_loop().create_connection(Link, host, port, ssl=ssl))[1]
