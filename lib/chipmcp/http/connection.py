"""One client's socket: reads its requests, and writes responses.

The connection's own task is the only reader. A reply that is ready at once is written by that task
in one piece. A reply that is not gets a writer task, while the reader watches for a disconnect.
"""

import asyncio

from .. import http
from ..base import memory
from ..base.codec import BLOCK, as_parts
from ..base.port import elapsed, ticks_ms
from .endpoint import respond

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..base.sockets import Link
    from ..features.tools import Tool
    from ..hints import Any, Pending, Sequence
    from .delivery import Delivery
    from .head import Head
    from .listener import Listener

STALL_MS = 350  # since the listener's watch last came on time: the event loop has been held up


class Connection:
    trusted = False  # has passed the guard
    standing = False  # takes one of the places for streams
    receiving = sending = False  # each under its time limit
    idle = False  # waits for a request, so its head is kept only in case that is repeated
    bulky = False  # holds part of a long body
    lingering = False  # has been refused, and waits for the client to stop sending
    overtaken: "Sequence[Tool]" = ()  # what has switched off since its input began to wait

    def __init__(self, listener: "Listener", link: "Link") -> None:
        self.listener = listener
        self.link = link
        self.head: "Head" = None  # of the latest request  # pyright: ignore
        self.data = b""  # received, and not yet used
        self.writer: "Delivery | None" = None
        self.since = ticks_ms()
        self.task = asyncio.create_task(self._run())
        listener.connections.append(self)

    async def _run(self) -> None:
        """This frame lasts, and keeps whatever passes through it, so requests stay out of it."""
        try:
            self.data = self.link.read() or b""  # the first request has often come already
            while True:
                self.idle = not self.writer
                self.data = self.data or await self.link.receive()
                self.idle = False
                if self.writer:
                    await self._await_writer()
                if not self.data:
                    return
                self.since = ticks_ms()
                if memory.is_short:
                    await self._take_turn()
                start = (self.head and self.head.match(self.data)) or await self._read_head()
                if memory.is_short:
                    memory.next_step()
                if pending := self._take_body(start):
                    await pending
                    pending = None
                if self.head.closing and not self.writer:
                    return
        except (OSError, EOFError):
            pass
        except Exception as error:
            if not (self.sending or self.writer):  # else a response has begun
                await http.refusals.refuse(self, error)
        finally:
            self.drop()

    async def _await_writer(self) -> None:
        """The client has sent more, or hung up, while a reply is still due."""
        if self.data or (self.writer and self.writer.outlives_input()):
            self.trusted = bool(self.data)  # one that may be gone is the first to give way
            while self.writer:
                await asyncio.sleep(0.01)

    async def _take_turn(self) -> None:
        """Wait for the room that a request may need, but briefly, since it may be an off."""
        listener, arrived = self.listener, self.since
        for each in listener.connections:
            if each.idle:
                each.head = None  # pyright: ignore[reportAttributeAccessIssue]
        while elapsed(arrived) < 1000 and memory.is_crowded() and http.crowding.relieve(listener):
            await asyncio.sleep(0.04)  # each look costs a collection
            self.since, listener.punctual = ticks_ms(), arrived  # it is not idle, but kept waiting

    async def _read_head(self) -> int:
        """Return where the body begins."""
        limit, searched, squeezed = self.listener.server.limits.head, 0, 0
        self.head, self.receiving = None, True  # pyright: ignore[reportAttributeAccessIssue]
        while (end := http.parser.find_end(self.data, searched, limit, squeezed)) < 0:
            if len(self.data) > 900 and len(self.data) // 256 > searched // 256:
                squeezed += http.long_head.shorten_held(self)
            searched = max(0, len(self.data) - 3)
            self.data += await self.receive()
        self.receiving = False
        self.head = http.parser.parse(self.data[:end])
        http.admission.admit(self, self.head)
        return end + 4

    def _take_body(self, start: int) -> "Pending | None":
        """Answer the request as far as that needs no waiting. Return what is left to await."""
        data, length = self.data, self.head.length
        if (
            length is None
            or start + length > len(data)
            or length > self.listener.server.limits.body
        ):
            self.data = data[start:]
            return self._read_body()
        self.data, data = data[start + length :], data[start : start + length]
        return self._answer(data)

    async def _read_body(self) -> None:
        head, limits = self.head, self.listener.server.limits
        length = head.length
        if length and length > limits.body:
            raise http.refusals.too_large(limits)
        self.receiving = True
        if not self.data and head.chunks and b"expect" in head.headers:
            await self.send(b"HTTP/1.1 100 Continue\r\n\r\n")
        if length is None or length > BLOCK:
            body = await http.body.read(self)
        else:
            while len(self.data) < length:  # many clients send the body in a segment of its own
                self.data += await self.receive()
            body, self.data = self.data[:length], self.data[length:]
        self.receiving = False
        pending, body = self._answer(body), None
        if pending:
            await pending

    def _answer(self, body: bytes) -> "Pending | None":
        head = self.head
        was_held_up = elapsed(self.listener.punctual) > STALL_MS
        if was_held_up or self.overtaken:
            http.lateness.assess(self, head, was_held_up)
        response: "Any" = respond(self, head, body)
        if type(response) is not bytes:
            return response
        if memory.threads:  # too little may be left even for a short reply
            return self.send(response)
        return None if self.link.write(response) else self.drain()

    async def receive(self) -> bytes:
        if data := await self.link.receive():
            return data
        raise EOFError

    async def send(self, *pieces: bytes) -> None:
        """Write them as one, once the network has the memory for it, or after a second."""
        sending, waited_ms = self.sending, 0
        while waited_ms < 1000 and memory.is_congested(0, waited_ms):
            self.sending, self.since = True, ticks_ms()  # so that it is not taken for idle
            await asyncio.sleep(0.01)
            waited_ms += 10
        self.sending = sending
        if not self.link.write_pieces(pieces):
            await self.drain()

    async def drain(self) -> None:
        sending, self.sending, self.since = self.sending, True, ticks_ms()
        await self.link.drain()
        self.sending = sending

    async def send_block(self, block: "Any", opening: bytes = b"", last: bool = False) -> None:
        """Send part of a body of unknown length: bytes, or a list of them.

        `opening` is the response's head, if it is due.
        """
        self.sending = self.sending or not self.writer  # an error can now only cut the reply short
        pieces: "Any" = [opening] + as_parts(block)
        if self.head.chunks:
            if size := sum(map(len, pieces)) - len(opening):
                pieces.insert(1, b"%x\r\n" % size)
                pieces.append(b"\r\n")
            if last:
                pieces.append(b"0\r\n\r\n")
        await self.send(*pieces)
        self.sending = self.sending and not last
        self.since = ticks_ms()

    def busy(self) -> bool:
        return bool(self.writer or self.standing or self.sending)

    def watch(self) -> None:
        """Enforce the time limits."""
        waited, limits = elapsed(self.since), self.listener.server.limits
        if self.receiving:
            if waited > limits.request_seconds * 1000:
                http.refusals.time_out(self)
        elif self.sending:
            if waited > limits.send_seconds * 1000:
                self.drop()
        elif self.lingering:
            if waited > 200:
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
                # asyncio's queue can keep a finished task, and this connection with it.
                self.head, self.data = None, b""  # pyright: ignore[reportAttributeAccessIssue]
