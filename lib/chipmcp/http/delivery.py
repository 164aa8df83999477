"""Delivers an outbox as an HTTP response: plain JSON if the reply comes first, else as events.

In a session each event has the id STREAM-NUMBER, with which a client resumes a broken stream.
"""

import asyncio

from .. import http, revisions
from ..base import memory
from ..base.codec import as_parts, blocks
from ..base.port import print_exception, ticks_ms
from ..core.calls import hang_up
from .head import OK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.outbox import Outbox
    from ..hints import Message, Pending
    from .connection import Connection

_EVENT_STREAM = (
    b"Content-Type: text/event-stream\r\nCache-Control: no-cache\r\nX-Accel-Buffering: no\r\n"
)


class Delivery:
    streaming = False
    ping_due = False

    def __init__(self, connection: "Connection", outbox: "Outbox", greeting: bytes = b"") -> None:
        """A greeting opens the stream without waiting for a message."""
        self.connection = connection
        self.outbox = outbox
        self.task = asyncio.create_task(self._run(greeting))
        connection.writer = outbox.reader = self
        connection.standing = outbox.standing or connection.head.listens

    async def _run(self, greeting: bytes) -> None:
        connection, outbox = self.connection, self.outbox
        try:
            while not (greeting or outbox.events or outbox.ended or outbox.interrupted):
                await outbox.wait()
            if outbox.reply and len(outbox.events) == 1 and not greeting:
                await self._send_alone(outbox.reply)
            else:
                if connection.head.session and not (greeting or outbox.ended and not outbox.events):
                    greeting = http.streams.make_resumable(connection, outbox)
                await self._stream(greeting)
            if not connection.head.closing:
                self._leave()
        except Exception as error:
            if not isinstance(error, OSError):
                print_exception(error)
        if connection.writer is self:
            connection.drop()
        del self, outbox  # asyncio's queue can keep a finished task, and the reply with it

    def _send_alone(self, reply: "Message") -> "Pending":
        response = http.sending.message(self.connection, reply)
        return self.connection.send(response) if isinstance(response, bytes) else response

    async def _stream(self, greeting: bytes) -> None:
        connection, outbox, head = self.connection, self.outbox, self.connection.head
        self.streaming = True
        head.text, head.headers = b"", {}  # a stream is long, so its head is not kept
        await connection.send_block(greeting, head.response(OK, None, _EVENT_STREAM))
        while (message := outbox.take()) or not (outbox.ended or outbox.interrupted):
            if message:
                await self._send_event(message)
            elif self.ping_due:
                self.ping_due = False
                # Some older clients take the blank line after a comment for an empty event.
                blank = b"\n" if revisions.takes_empty_events(head) else b""
                await connection.send_block(b": ping\n" + blank)
            else:
                await outbox.wait()
        outbox.interrupted = False
        await connection.send_block(b"", last=True)

    async def _send_event(self, message: "Message") -> None:
        outbox = self.outbox
        opening = b"id: %s-%d\n" % (outbox.name, outbox.cursor) if outbox.name else b""
        event = [opening + b"event: message\ndata: "] + as_parts(message) + [b"\n\n"]
        for block in blocks(event, memory.block_size):
            await self.connection.send_block(block)
        await asyncio.sleep(0)  # a busy stream takes turns with other clients

    def watch(self, waited: int) -> None:
        if self.streaming and waited >= self.outbox.limits.heartbeat_seconds * 1000:
            self.ping_due = True
            self.outbox.changed.set()

    def outlives_input(self) -> bool:
        """Whether to go on when the client stops sending. It may only have half closed."""
        calls = self.connection.listener.server.calls
        ends = any(call.outbox is self.outbox and call.ends_with_client for call in calls)
        return not (self.streaming or ends)

    def cancel(self) -> None:
        if self.task is not asyncio.current_task():
            self.task.cancel()
        self._leave()
        hang_up(self.connection.listener.server, self.outbox)

    def _leave(self) -> None:
        connection = self.connection
        connection.writer = self.outbox.reader = None
        connection.standing = False
        connection.since = self.outbox.since = ticks_ms()
