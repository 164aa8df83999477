"""One client's socket: reads its requests, and writes responses.

The connection's own task is the only reader. A reply that is ready at once is written by that task
in one piece. A reply that is not gets a writer task, while the reader watches for a disconnect.
"""

import asyncio

from ..encoding import BLOCK, blocks
from ..errors import invalid_request
from ..port import elapsed, print_exception, ticks_ms
from ..request import error_reply
from .body import Body
from .head import Head, HttpError, bad_request, too_large

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Message
    from ..port import Link
    from .listener import Listener

OK = b"200 OK"
ACCEPTED = b"202 Accepted"
JSON = b"Content-Type: application/json\r\n"


class Connection:
    trusted = False  # has passed the guard
    standing = False  # takes one of the places for streams
    lingering = False  # has been refused, and waits for the client to stop sending
    writer: "Any" = None  # has watch(), cancel() and outlives_input()
    head: "Any" = None  # of the latest request
    data = b""  # received, and not yet used

    def __init__(self, listener: "Listener", link: "Link") -> None:
        self.listener = listener
        self.limits = listener.limits
        self.link = link
        self.since = ticks_ms()
        self.receiving = self.sending = False
        self.task = asyncio.create_task(self._run())
        listener.connections.append(self)

    async def _run(self) -> None:
        try:
            try:
                await self._serve()
            except HttpError as error:
                await self._refuse(*error.args)
            except MemoryError:
                self.data = b""
                if not (self.sending or self.writer):
                    await self._refuse(b"503 Service Unavailable", "Out of memory")
        except (OSError, EOFError, MemoryError):
            pass
        except Exception as error:
            print_exception(error)
        finally:
            self.drop()

    async def _serve(self) -> None:
        link, endpoint = self.link, self.listener.endpoint
        while True:
            data = self.data or await link.receive()
            if self.writer and not data:
                if not self.writer.outlives_input():
                    return
                self.trusted = False  # it may well be gone, so it is the first to give way
            while self.writer:
                await asyncio.sleep(0.01)
            if not data:
                return
            self.since = ticks_ms()
            head = self.head
            start = head.match(data) if head else 0
            if not start:
                head, data = await self._read_head(data)
            length = head.length
            if length is not None and start + length <= len(data) <= self.limits.body:
                body, self.data = data[start : start + length], data[start + length :]
            else:
                body = await self._read_body(head, data[start:])
            data = None
            responding = endpoint.respond(self, head, body)
            body = None
            if type(responding) is not bytes:
                if responding:
                    await responding
            elif not link.write(responding):
                await self._drain()
            if head.closing and not self.writer:
                return

    async def _read_head(self, data: bytes) -> "tuple[Head, bytes]":
        self.head, self.receiving, searched = None, True, 0
        limit, skipped = self.limits.head, 0
        while True:
            while data.startswith(b"\r\n") and skipped < 8:
                data, skipped = data[2:], skipped + 1
            end = data.find(b"\r\n\r\n", searched)
            if (len(data) if end < 0 else end + 4) > limit:
                raise too_large("head", limit)
            if end >= 0:
                break
            if data.find(b"\n\n", searched) >= 0:
                raise bad_request("Lines must end in CRLF")
            searched = max(0, len(data) - 3)
            if searched > BLOCK:
                self._claim_long_head()
            data += await self._receive()
        self.receiving = False
        text = data[:end]
        head = self.head = Head(text)
        if self.listener.endpoint.admit(self, head):
            head.remember(text)
        return head, data[end + 4 :]

    def _claim_long_head(self) -> None:
        """Only the newest long head is kept, so that strangers cannot fill the heap."""
        other = self.listener.long_head
        if other and other is not self and other.receiving and not other.head:
            other.drop()
        self.listener.long_head = self

    async def _read_body(self, head: Head, data: bytes) -> bytes:
        if (head.length or 0) > self.limits.body:
            raise too_large("body", self.limits.body)
        if not data and head.chunks and head.fields.get(b"expect", b"").lower() == b"100-continue":
            await self.send(b"HTTP/1.1 100 Continue\r\n\r\n")
        self.receiving = True
        if head.length and not data:  # many clients send the body in a segment of its own
            data = await self._receive()
        rest = b""
        if len(data) != head.length:
            body = Body(head.length, self.limits)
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
        if self.head.chunks:
            block = b"%x\r\n%s\r\n" % (len(block), block) if block else b""
            if last:
                block += b"0\r\n\r\n"
        await self.send(opening + block)
        if not last:
            self.since = ticks_ms()
            await asyncio.sleep(0)  # a long reply takes turns with other clients

    async def send_message(self, status: bytes, message: "Message") -> None:
        """Send JSON of any size."""
        opening = start_of(self.head, status, JSON)
        for block in blocks(message):
            last = len(block) < BLOCK
            if opening and last:
                await self.send(response(self.head, status, block))
            else:
                self.sending = True  # from here on, an error can only cut the reply short
                await self.send_block(block, opening, last)
            opening = b""
        self.sending = False

    def _refusal(self, status: bytes, reason: str, extra: bytes = b"") -> bytes:
        head, body = self.head, error_reply(None, invalid_request(reason))
        if head:
            head.close_after()
        extra += head.extra if head else b"Connection: close\r\n"
        opening = b"HTTP/1.1 %s\r\n%s%sContent-Length: %d\r\n\r\n" % (
            status,
            JSON,
            extra,
            len(body),
        )
        return opening if head and head.verb == b"HEAD" else opening + body

    async def _refuse(self, *refusal: "Any") -> None:
        self.trusted = self.receiving = False
        await self.send(self._refusal(*refusal))
        # Closing on unread input resets the connection, and the client may lose the answer.
        self.lingering, self.since = True, ticks_ms()
        for _ in range(1024):
            if len(await self._receive()) > BLOCK:
                self.since = ticks_ms()

    def busy(self) -> bool:
        return bool(self.writer or self.standing or self.sending)

    def watch(self) -> None:
        """Enforce the time limits."""
        waited, limits = elapsed(self.since), self.limits
        if self.receiving and waited > limits.request_seconds * 1000:
            reason = "Slower than the limit request_seconds (%d)" % limits.request_seconds
            try:
                self.link.write(self._refusal(b"408 Request Timeout", reason))
            except OSError:
                pass
            self.drop()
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
                self.head = None


def start_of(head: Head, status: bytes, headers: bytes) -> bytes:
    """The head of a response whose length is unknown."""
    framing = b"Transfer-Encoding: chunked\r\n" if head.chunks else b""
    return b"".join((b"HTTP/1.1 ", status, b"\r\n", headers, head.extra, framing, b"\r\n"))


def response(head: Head, status: bytes, body: bytes = b"", headers: bytes = JSON) -> bytes:
    length = b"Content-Length: %d\r\n\r\n" % len(body)
    return b"".join((b"HTTP/1.1 ", status, b"\r\n", headers, head.extra, length, body))
