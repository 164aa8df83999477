"""One client's socket: reads its requests, and writes responses.

The connection's own task is the only reader. A reply that is ready at once is written by that task
in one piece. A reply that is not gets a writer task, while the reader watches for a disconnect.
"""

import asyncio
from builtins import bytes, len, type

from .. import overlays
from ..codec import BLOCK, blocks
from ..port import elapsed, ticks_ms
from .endpoint import respond

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Message
    from ..port import Link
    from .head import Head
    from .listener import Listener


class Connection:
    trusted = False  # has passed the guard
    standing = False  # takes one of the places for streams
    receiving = sending = False  # each under its time limit
    lingering = False  # has been refused, and waits for the client to stop sending
    writer: "Any" = None  # has watch(), cancel() and outlives_input()
    head: "Any" = None  # of the latest request
    data = b""  # received, and not yet used

    def __init__(self, listener: "Listener", link: "Link") -> None:
        self.listener = listener
        self.link = link
        self.longest = listener.server.limits.body
        self.since = ticks_ms()
        self.task = asyncio.create_task(self._run())
        listener.connections.append(self)

    async def _run(self) -> None:
        try:
            try:
                await self._serve()
            except (OSError, EOFError):
                return
            except Exception as error:
                self.data, self.trusted, self.receiving = b"", False, False
                if self.sending or self.writer:
                    return
                await self.send(overlays.http_refusal.response(self.head, error))
                # Closing on unread input resets the connection, and the answer may be lost.
                self.lingering = True
                for _ in range(1024):
                    self.since = ticks_ms()
                    await self._receive()
        except (OSError, EOFError, MemoryError):
            pass
        finally:
            self.drop()

    async def _serve(self) -> None:
        """This frame lasts, and keeps whatever passes through it, so requests stay out of it."""
        link = self.link
        while True:
            self.data = self.data or await link.receive(not self.head)
            if self.writer:
                if not (self.data or self.writer.outlives_input()):
                    return
                self.trusted = bool(self.data)  # one that may be gone is the first to give way
                while self.writer:
                    await asyncio.sleep(0.01)
            if not self.data:
                return
            self.since = ticks_ms()
            if unfinished := self._answer():
                await unfinished
                unfinished = None
            if self.head.closing and not self.writer:
                return

    def _answer(self, start: int = 0, body: "bytes | None" = None) -> "Any":
        """Answer the next request as far as that needs no waiting. Return what is left to await."""
        data, head = self.data, self.head
        if body is None:
            start = start or (head and head.match(data))
            if not start:
                return self._read_head()
            length = head.length
            if length is None or start + length > len(data) or length > self.longest:
                return self._answer_when_read(start)
            self.data, body = data[start + length :], data[start : start + length]
        response = respond(self, head, body)
        if type(response) is bytes:
            return None if self.link.write(response) else self._drain()
        return response

    async def _answer_when_read(self, start: int) -> None:
        self.data = self.data[start:]
        if unfinished := self._answer(0, await self._read_body(self.head, self.data)):
            await unfinished

    async def _read_head(self) -> None:
        listener, searched = self.listener, 0
        self.head, self.receiving = None, True
        limit = listener.server.limits.head
        while (end := overlays.http_head.find_end(self.data, searched, limit)) < 0:
            searched = max(0, len(self.data) - 3)
            if searched > BLOCK:  # only the newest long head is kept, so strangers cannot fill RAM
                other, listener.long_head = listener.long_head, self
                if other and other is not self and other.receiving and not other.head:
                    other.drop()
            self.data += await self._receive()
        self.receiving = False
        self.head = overlays.http_head.parse(self.data[:end])
        overlays.http_admission.admit(self, self.head)
        if unfinished := self._answer(end + 4):
            await unfinished
        if overlays.tight:
            self.head.trim()

    async def _read_body(self, head: "Head", data: bytes) -> bytes:
        limits = self.listener.server.limits
        if (head.length or 0) > limits.body:
            raise overlays.http_refusal.too_large(limits)
        self.receiving, rest = True, b""
        if not data:  # many clients send the body in a segment of its own
            if head.chunks and b"expect" in head.headers:
                await self.send(b"HTTP/1.1 100 Continue\r\n\r\n")
            data = await self._receive()
        if len(data) != head.length:
            body = overlays.http_body.Body(head.length, limits, False)
            while (rest := body.feed(data)) is None:
                data = await self._receive()
            data = body.take()
        self.receiving, self.data = False, rest
        return data

    async def _receive(self) -> bytes:
        if data := await self.link.receive():
            return data
        raise EOFError

    async def send(self, data: bytes) -> None:
        if not self.link.write(data):
            await self._drain()

    async def _drain(self) -> None:
        sending, self.sending, self.since = self.sending, True, ticks_ms()
        await self.link.drain()
        self.sending = sending

    async def send_block(self, block: bytes, opening: bytes = b"", last: bool = False) -> None:
        """Send part of a body of unknown length. `opening` is the response's head, if it is due."""
        size = mark = b""
        if block and self.head.chunks:
            size, mark = b"%x\r\n" % len(block), b"\r\n"
        if last and self.head.chunks:
            mark += b"0\r\n\r\n"
        if not self.link.write(b"".join((opening, size, block, mark))):
            await self._drain()
        elif not (last or opening):
            await asyncio.sleep(0)  # a long reply takes turns with other clients
        self.since = ticks_ms()

    async def send_message(self, message: "Message") -> None:
        """Send JSON of any size."""
        head, status = self.head, self.head.status()
        size = BLOCK if overlays.make_room() else 256
        opening = head.response(status, None)
        for block in blocks(message, size):
            last = len(block) < size
            if last and opening:
                await self.send(head.response(status, block))
            else:
                await self.send_block(block, opening, last)
                self.sending = True  # from here on, an error can only cut the reply short
            opening = block = b""
        self.sending = False

    def busy(self) -> bool:
        return bool(self.writer or self.standing or self.sending)

    def watch(self) -> None:
        """Enforce the time limits."""
        waited, limits = elapsed(self.since), self.listener.server.limits
        if self.receiving and waited > limits.request_seconds * 1000:
            overlays.http_refusal.time_out(self)
        elif waited > (limits.send_seconds * 1000 if self.sending else 200):
            if self.sending or self.lingering:
                self.drop()
            elif self.writer:
                self.writer.watch(waited)

    def drop(self) -> None:
        """Close now. It tidies up itself, since a task cancelled before it began runs no code."""
        if self in self.listener.connections:
            self.listener.connections.remove(self)
            try:
                if self.task is not asyncio.current_task():
                    self.task.cancel()
                if self.writer:
                    self.writer.cancel()
            finally:
                self.link.close()
                self.head, self.data = None, b""
