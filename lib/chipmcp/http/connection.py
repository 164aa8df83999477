"""One client's socket: reads its requests, and writes responses.

The connection's own task is the only reader. A reply that is ready at once is written by that task
in one piece. A reply that is not gets a writer task, while the reader watches for a disconnect.
"""

import asyncio
from builtins import bytes, len, type

from .. import heap, overlays
from ..codec import LONG
from ..port import elapsed, ticks_ms
from .endpoint import respond

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..port import Link
    from .head import Head
    from .listener import Listener


class Connection:
    trusted = False  # has passed the guard
    standing = False  # takes one of the places for streams
    receiving = sending = False  # each under its time limit
    bulky = False  # collects a long body, or sends a page
    lingering = False  # has been refused, and waits for the client to stop sending
    head: "Any" = None  # of the latest request
    data = b""  # received, and not yet used

    def __init__(self, listener: "Listener", link: "Link") -> None:
        self.listener = listener
        self.link = link
        self.writer: "Any" = None  # has watch(), cancel() and outlives_input()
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
                self.data = b""
                self.trusted = self.receiving = self.bulky = False
                if self.sending or self.writer:
                    return
                await self.send(overlays.http_refusal.response(self.head, error))
                # Closing on unread input resets the connection, and the answer may be lost.
                self.lingering = True
                for _ in range(1024):
                    self.since = ticks_ms()
                    await self.receive()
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

    def _answer(self, start: int = 0, body: "Any" = None) -> "Any":
        """Answer the next request as far as that needs no waiting. Return what is left to await."""
        data, head = self.data, self.head
        if body is None:
            start = start or (head and head.match(data))
            if not start:
                return self._read_head()
            length = head.length
            if length is None or start + length > len(data) or length > self.longest:
                return self._answer_when_read(start)
            end = start + length
            self.data, body = data[end:] if end < len(data) else b"", data[start:end]
        data = None  # its memory may be needed
        response = respond(self, head, body)
        if type(response) is bytes:
            return None if self.link.write(response) else self._drain()
        return response

    async def _answer_when_read(self, start: int) -> None:
        self.data = self.data[start:]
        if unfinished := self._answer(0, await self._read_body(self.head, self.data)):
            await unfinished

    async def _read_head(self) -> None:
        limit, searched, spent = self.listener.server.limits.head, 0, 0
        self.head, self.receiving = None, True
        while (end := overlays.http_head.find_end(self.data, searched, limit, spent)) < 0:
            if len(self.data) > 900 and len(self.data) // 256 > searched // 256:
                spent += overlays.http_long_head.shorten_held(self)
            searched = max(0, len(self.data) - 3)
            self.data += await self.receive()
        self.receiving = False
        self.head = overlays.http_head.parse(self.data[:end])
        overlays.http_admission.admit(self, self.head)
        if heap.tight and self.head.plain and b"expect" not in self.head.headers:
            self.head.trim()
        if unfinished := self._answer(end + 4):
            await unfinished

    async def _read_body(self, head: "Head", data: bytes) -> bytes:
        limits = self.listener.server.limits
        if (head.length or 0) > limits.body:
            raise overlays.http_refusal.too_large(limits)
        self.receiving = True
        if not data and head.chunks and b"expect" in head.headers:
            await self.send(b"HTTP/1.1 100 Continue\r\n\r\n")
        length = head.length
        if length is None or length > LONG:
            heap.make_room(4 * (length or limits.body))  # so that the reader lands low
            data, rest = await overlays.http_reading.collect(self, data)
        else:
            while len(data) < length:  # many clients send the body in a segment of its own
                data += await self.receive()
            data, rest = data[:length], data[length:]
        self.receiving, self.data = False, rest
        return data

    async def receive(self) -> bytes:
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
        block = b"".join((opening, size, block, mark))
        self.sending = self.sending or not self.writer  # an error can now only cut the reply short
        if not self.link.write(block):
            await self._drain()
        elif not (last or opening or heap.room < heap.SPARE):
            await asyncio.sleep(0)  # long replies take turns, where there is room for several
        self.sending = self.sending and not last
        self.since = ticks_ms()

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
            if self.bulky and self.trusted:
                heap.drop_ballast()
            try:
                if self.task is not asyncio.current_task():
                    self.task.cancel()
                if self.writer:
                    self.writer.cancel()
            finally:
                self.link.close()
                self.head, self.data = None, b""
