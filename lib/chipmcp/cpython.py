"""The names of the MicroPython port, on CPython."""

import asyncio
import importlib
import socket
import time
from ssl import SSLContext
from traceback import print_exception as print_exception


def ticks_ms() -> int:
    return time.monotonic_ns() // 1_000_000 & 0x3FFFFFFF


class Link:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer

    async def receive(self, likely: bool = False) -> bytes:
        return await self.reader.read(1000)

    def write(self, data: bytes) -> bool:
        self.writer.write(data)
        return False

    async def drain(self) -> None:
        await self.writer.drain()

    def close(self) -> None:
        self.writer.close()


class Acceptor:
    def __init__(self, host: str, port: int, ssl: SSLContext | None) -> None:
        family = socket.getaddrinfo(host, port)[0][0]
        self.socket = socket.create_server((host, port), family=family)
        self.links: asyncio.Queue[Link] = asyncio.Queue()
        self.ssl = ssl
        self.server: asyncio.Server | None = None

    async def accept(self) -> Link:
        if not self.server:
            self.server = await asyncio.start_server(
                self._connected, sock=self.socket, ssl=self.ssl, start_serving=False
            )
            await self.server.start_serving()
        return await self.links.get()

    def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.links.put_nowait(Link(reader, writer))

    def close(self) -> None:
        (self.server or self.socket).close()
        while not self.links.empty():
            self.links.get_nowait().close()


def import_packed(name: str) -> object:
    return importlib.import_module(name)


def free_memory() -> int:
    return 1 << 30


def collect_garbage(roomy: int) -> int:
    return free_memory()
