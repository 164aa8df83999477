"""The connection to the broker, which all clients share.

One task reads, and sends the replies that are ready at once. Another sends whatever comes later. A
third watches the time, and starts the two afresh after a failure.

Nothing runs twice or late. The broker keeps no session, and delivers at QoS 0, so it queues and
repeats nothing. A connection is given up before anything in it can be older than `patience`, and
a client may give a deadline of its own, on this board's clock.
"""

import asyncio

from .. import mqtt
from ..base import memory
from ..base.codec import BLOCK
from ..base.outgoing import connect
from ..base.port import elapsed, ticks_ms
from ..core.dispatcher import handle
from ..core.request import Peer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..base.sockets import Link
    from ..core.outbox import Outbox
    from ..features.tools import Tool
    from ..hints import Any, Message, Pending, Sequence
    from ..server import Server

PUBLISH = 0x30  # at QoS 0, and not retained
OVERHEAD = 640  # bytes allowed for a message's topic and properties
_PINGREQ = b"\xc0\x00"
_PINGRESP = 0xD0
_DEADLINE = b"CHIPMCP-DEADLINE\x00\x0a"  # a property's name, and the length of its ten digits


def varint(value: int) -> bytes:
    """Seven bits a byte, the lowest first. All bytes but the last have their top bit set."""
    if value < 128:
        return bytes((value,))
    return bytes((value & 127 | 128,)) + varint(value >> 7)


def sized(data: bytes, at: int) -> "tuple[int, int]":
    """The start and end of what follows a varint that gives its size. Zeros if that is cut off."""
    size = shift = 0
    while at < len(data):
        size |= (data[at] & 127) << shift
        at += 1
        if data[at - 1] < 128:
            return at, at + size
        shift += 7
        if shift > 21:
            raise ValueError("it does not speak MQTT")
    return 0, 0


class Parser:
    """Finds packets in bytes, however they are split. Of one too large, it keeps the start."""

    data = b""
    skipping = 0
    has_room = False  # for the packet that is arriving

    def __init__(self, limit: int) -> None:
        self.limit = limit + OVERHEAD

    def next(self, more: bytes = b"") -> "tuple[int, bytes, int] | None":
        """A packet's first byte, its body, and the size that the body has when whole."""
        if self.skipping:
            more, self.skipping = more[self.skipping :], max(self.skipping - len(more), 0)
        data = self.data = self.data + more if self.data else more
        start, end = sized(data, 1)
        size = end - start
        if not start or len(data) < min(end, start + OVERHEAD):
            return None
        if BLOCK < size <= self.limit and not self.has_room:
            self.has_room = memory.has_gaps(3 * size, size)  # as it is joined, and decoded
        kept = size if self.has_room or size <= BLOCK else OVERHEAD
        if len(data) < start + kept:
            return None
        self.data, self.skipping, self.has_room = data[end:], max(end - len(data), 0), False
        return data[0], data[start : start + kept], size


class Client(Peer):
    topic: bytes  # of its calls and their replies, with its length in front
    outbox: "Outbox"  # pyright: ignore[reportIncompatibleVariableOverride]
    since = 0  # its latest message


class Connection:
    # Set by `options`.
    address: "tuple[str, int, Any]"  # the host, the port and an SSLContext
    login: "Sequence[bytes]"  # the user and the password, as far as there are any
    name: bytes  # the specification's server-name
    presence: bytes
    properties: bytes  # of each message, up to the digits of the clock
    # Set by `broker`, for each attempt.
    parser: Parser
    unsent: bytes  # packets that go out ahead of the next message
    patience: int  # milliseconds
    fresh: int  # all that the broker had sent by this time has been read
    pinged: "int | None"  # when the ping was sent that has no answer yet
    largest: int  # packet that the broker takes
    joined: "int | None"  # when the broker took the presence

    link: "Link | None" = None
    failure: "Exception | None" = None
    pause = 1  # seconds before the next attempt, at most
    sending = False
    overtaken: "tuple[Tool, ...]" = ()  # the tools that switched off while input waited

    def __init__(self, server: "Server", read_only: bool, portable: bool) -> None:
        self.server = server
        self.read_only = read_only
        self.portable = portable
        self.clients: "list[Client]" = []
        self.changed = asyncio.Event()  # of all their outboxes

    async def keep_serving(self) -> None:
        server, inlet = self.server, self._overtake
        async with server:
            while True:
                mqtt.broker.greet(self)
                server.inlets.append(inlet)
                reading = asyncio.create_task(self._read())
                delivering = asyncio.create_task(self._deliver())
                try:
                    while not (self.failure or self._is_stale()):
                        if self.pinged is None and elapsed(self.fresh) > self.patience // 3:
                            self.pinged = ticks_ms()
                            self.unsent += _PINGREQ
                            self.changed.set()
                        await asyncio.sleep(0.5)
                finally:
                    server.inlets.remove(inlet)
                    reading.cancel()
                    delivering.cancel()
                    mqtt.broker.hang_up(self)
                await asyncio.sleep(mqtt.broker.back_off(self))

    def _is_stale(self) -> bool:
        return elapsed(self.fresh) > self.patience

    def _has_input(self) -> bool:
        return bool(self.link and not self.failure and (self.parser.data or self.link.has_input()))

    def _overtake(self, peer: Peer, tool: "Tool") -> None:
        if peer not in self.clients and tool not in self.overtaken and self._has_input():
            self.overtaken += (tool,)

    async def _read(self) -> None:
        try:
            self.link = link = await connect(*self.address)
            await self._send()
            while True:
                packet = self.parser.next()
                while not packet:
                    if not (packet := await link.receive()):
                        raise OSError("it hung up")
                    packet = self.parser.next(packet)
                if self.failure or self._is_stale():
                    return
                client, packet = self._take(*packet)
                if self.overtaken and not self._has_input():
                    self.overtaken = ()
                if type(packet) is bytes or type(packet) is list:
                    await self._send(client, packet)
                else:
                    await self._send()
                    await asyncio.sleep(0)  # a handler starts before the next message is read
                while client and client.outbox.events and client.outbox.full():
                    await asyncio.sleep(0.01)
        except Exception as error:
            self.failure = error

    def _take(self, first: int, body: bytes, size: int) -> "tuple[Client | None, Any]":
        """Act on a packet. Return whom to answer, and with what."""
        if first == _PINGRESP and self.pinged is not None:
            self.fresh, self.pinged = self.pinged, None
        elif first == PUBLISH:
            for client in self.clients:
                if client.session and body.startswith(client.topic):
                    return client, self._call(client, body, size)
            return mqtt.clients.meet(self, body, size)
        elif first != PUBLISH | 1:  # a retained message was meant for another time
            mqtt.broker.hear(self, first, body)
        return None, None

    def _call(self, client: Client, body: bytes, size: int) -> "Any":
        start, end = sized(body, len(client.topic))
        data = body[end:]
        if len(body) < size or len(data) > self.server.limits.body:
            return mqtt.clients.too_large(self, client, data, size - end)
        at = body.find(_DEADLINE, start, end) + len(_DEADLINE)
        deadline = body[at : at + 10] if at > start else b""
        client.gone = deadline.isdigit() and elapsed(int(deadline)) < 1 << 29
        client.overtaken, client.since = self.overtaken, ticks_ms()
        answer = handle(self.server, client, data)
        if answer is None and b"disconnected" in data:
            mqtt.clients.hear_farewell(self, client, data)
        return answer

    async def _deliver(self) -> None:
        try:
            while True:
                await self.changed.wait()
                self.changed.clear()
                await self._send()
                for client in self.clients[:]:
                    if message := client.outbox.take():  # one from each in turn
                        self.changed.set()
                        if not client.session:
                            self.clients.remove(client)
                        await self._send(client, message)
                client = message = None  # this frame lasts
        except Exception as error:
            self.failure = error

    async def _send(self, client: "Any" = None, message: "Message" = b"") -> None:
        while self.sending:
            await asyncio.sleep(0.005)
        self.sending = True
        try:
            if self.unsent and self.link:
                data, self.unsent = self.unsent, b""
                await self.write(data)
            if type(message) is not bytes or len(message) >= BLOCK:
                await self._send_long(client, message)
            elif message:
                topic = client.topic
                if message.startswith(b'{"jsonrpc":"2.0","method"'):
                    topic = mqtt.clients.topic_for(self, client, message)
                await self.write(self.heading(topic, len(message)) + message)
        finally:
            self.sending = False

    def _send_long(self, client: Client, message: "Message") -> "Pending":
        return memory.holding("chipmcp.mqtt.long", mqtt.long.send(self, client, message))

    def heading(self, topic: bytes, size: int) -> bytes:
        """A PUBLISH packet, up to a payload of that size."""
        size += len(topic) + len(self.properties) + 10
        clock = b"%010d" % (ticks_ms() & 0x3FFFFFFF)
        return b"".join((b"\x30", varint(size), topic, self.properties, clock))

    async def write(self, data: bytes) -> None:
        assert self.link
        if not self.link.write(data):
            await self.link.drain()
