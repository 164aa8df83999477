"""Delivers an outbox as an HTTP response: plain JSON if the reply comes first, else as events.

In a session each event has the id STREAM-NUMBER, with which a client resumes a broken stream.
"""

import asyncio

from ..dispatcher import hang_up
from ..encoding import as_parts, blocks
from ..port import print_exception, ticks_ms
from ..sessions import VERSIONS, new_key
from ..stateless import VERSION
from .connection import ACCEPTED, OK, response, start_of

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
        self.server = connection.listener.endpoint.server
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
            if outbox.ended and len(outbox.events) == bool(outbox.reply):
                if outbox.reply:
                    return await connection.send_message(self.head.status(), outbox.reply)
                return await connection.send(response(self.head, ACCEPTED, headers=b""))
            await self._open(self._make_resumable())
        while (message := outbox.take()) or not (outbox.ended or outbox.interrupted):
            if message:
                await self._send_event(message)
            elif self.ping_due:
                self.ping_due = False
                await connection.send_block(b": ping\n\n")
            else:
                await outbox.wait()
        outbox.interrupted = False
        if outbox.ended and self.session and outbox in self.session.resumable:
            self.session.resumable.remove(outbox)
        await connection.send_block(b"", last=True)

    def _make_resumable(self) -> bytes:
        """Keep a POST's stream with its session. Return the event that tells the client so."""
        if not self.session:
            return b""
        self.session = session = self.session.keep(self.server)
        self.outbox.name = b"call" + new_key(4).encode()
        others = [outbox for outbox in session.resumable if not outbox.reader]
        session.resumable = [each for each in session.resumable if each not in others[:-2]]
        session.resumable.append(self.outbox)
        # Clients of older revisions take an event with empty data for a broken message.
        return priming_event(self.outbox) if session.version == VERSIONS[0] else b""

    async def _open(self, event: bytes) -> None:
        self.streaming = True
        await self.connection.send_block(event, start_of(self.head, OK, _EVENT_STREAM))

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
        return not self.streaming and self.head.version != VERSION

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


def priming_event(outbox: "Outbox", data: bytes = b"data: \n") -> bytes:
    """An event that gives the client an id to resume from. A random tail keeps that id unique."""
    tail = new_key(2).encode()
    return b"id: %s-%d-%s\nretry: 1000\n%s\n" % (outbox.name, outbox.cursor, tail, data)
