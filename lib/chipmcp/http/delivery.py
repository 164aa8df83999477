"""Delivers an outbox as an HTTP response: plain JSON if the reply comes first, else as events.

In a session each event has the id STREAM-NUMBER, with which a client resumes a broken stream.
"""

import asyncio

from .. import overlays
from ..calls import hang_up
from ..codec import as_parts, blocks
from ..port import print_exception, ticks_ms
from ..stateless import VERSION
from .endpoint import deliver
from .head import ACCEPTED, OK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Message
    from ..outbox import Outbox
    from .connection import Connection

_EVENT_STREAM = (
    b"Content-Type: text/event-stream\r\nCache-Control: no-cache\r\nX-Accel-Buffering: no\r\n"
)


class Delivery:
    streaming = False
    ping_due = False

    def __init__(self, connection: "Connection", outbox: "Outbox", greeting: bytes = b"") -> None:
        """A greeting is an event's fields. It opens the stream without waiting for a message."""
        self.connection = connection
        self.server = connection.listener.server
        self.head = connection.head
        self.session = self.head.session
        self.outbox = outbox
        self.task = asyncio.create_task(self._run(greeting))
        connection.writer = outbox.reader = self

    async def _run(self, greeting: bytes) -> None:
        connection = self.connection
        try:
            if greeting:
                await self._open(greeting)
            await self._deliver()
            if not self.head.closing:
                self._leave()
        except Exception as error:
            if not isinstance(error, (OSError, MemoryError)):
                print_exception(error)
        if connection.writer:
            connection.drop()

    async def _deliver(self) -> None:
        connection, outbox = self.connection, self.outbox
        while not (self.streaming or outbox.events or outbox.ended or outbox.interrupted):
            await outbox.wait()
        if not self.streaming:
            if outbox.ended and len(outbox.events) <= bool(outbox.reply):
                if outbox.reply:
                    await self._answer(outbox.reply)
                else:  # the request was cancelled
                    await connection.send(self.head.response(ACCEPTED, headers=b""))
                return
            await self._open(overlays.http_streams.make_resumable(self) if self.session else b"")
        while (message := outbox.take()) or not (outbox.ended or outbox.interrupted):
            if message:
                await self._send_event(message)
            elif self.ping_due:
                self.ping_due = False
                await connection.send_block(b": ping\n\n")
            else:
                await outbox.wait()
        outbox.interrupted = False
        await connection.send_block(b"", last=True)

    async def _answer(self, reply: "Message") -> None:
        response = deliver(self.connection, self.head, reply)
        await (self.connection.send(response) if type(response) is bytes else response)

    async def _open(self, event: bytes) -> None:
        self.streaming, self.head.text = True, b""  # a stream is long, so its head is not kept
        self.head.trim()
        await self.connection.send_block(event, self.head.response(OK, None, _EVENT_STREAM))

    async def _send_event(self, message: "Message") -> None:
        outbox = self.outbox
        opening = b"id: %s-%d\n" % (outbox.name, outbox.cursor) if outbox.name else b""
        for block in blocks([opening + b"event: message\ndata: "] + as_parts(message) + [b"\n\n"]):
            await self.connection.send_block(block)

    def watch(self, quiet_ms: int) -> None:
        if self.streaming and quiet_ms >= self.server.limits.heartbeat_seconds * 1000:
            self.ping_due = True
            self.outbox.changed.set()

    def outlives_input(self) -> bool:
        """Whether to go on when the client stops sending. It may only have half closed."""
        if self.streaming or self.head.version == VERSION:
            return False
        calls = self.server.calls
        return not any(
            call.outbox is self.outbox and call.method == "tasks/result" for call in calls
        )

    def cancel(self) -> None:
        if self.task is not asyncio.current_task():
            self.task.cancel()
        self._leave()
        hang_up(self.server, self.outbox)

    def _leave(self) -> None:
        connection = self.connection
        connection.writer = self.outbox.reader = None
        connection.standing = False
        connection.since = self.outbox.since = ticks_ms()
