"""What the board and the broker say to each other: connecting, presence, refusals and back-off."""

import os
import sys

from .. import core, mqtt
from ..base.codec import encode
from ..base.port import elapsed, ticks_ms
from .connection import Parser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .connection import Connection

PAGEABLE = True

_ONLINE = b'{"jsonrpc":"2.0","method":"notifications/server/online","params":{"server_name":%s,%s'
_REASONS = {
    0x01: "it does not speak MQTT 5",
    0x86: "it refused the user or the password",
    0x87: "it does not allow this account, or not under this board's name",
    0x8B: "it is shutting down",
    0x8E: "another board has connected under this name",
}


def _topic(connection: "Connection", kind: bytes) -> bytes:
    return b"$mcp-server/%s%s/%s" % (kind, connection.server.name.encode(), connection.name)


def greet(connection: "Connection") -> None:
    """Begin an attempt. The will clears the presence, however the connection ends."""
    server, packets, login = connection.server, mqtt.packets, connection.login
    seconds = min(server.limits.heartbeat_seconds, 65535)
    connection.parser, connection.patience = Parser(server.limits.body), seconds * 1500
    connection.fresh = connection.pinged = ticks_ms()  # the answer counts as a ping's
    connection.failure = connection.joined = None
    connection.sending, connection.overtaken = False, ()
    flags = 0x26 | (0, 0x80, 0xC0)[len(login)]  # a clean start, and a retained will
    connection.unsent = packets.packet(
        0x10,
        b"\0\4MQTT\5" + bytes((flags,)) + seconds.to_bytes(2, "big"),
        packets.counted(
            packets.user_property(b"MCP-COMPONENT-TYPE", b"mcp-server"),
            packets.user_property(b"MCP-META", encode(server.info)),
        ),
        packets.string(server.name.encode()),
        b"\0" + packets.string(_topic(connection, b"presence/")) + b"\0\0",
        *[packets.string(each) for each in login],
    )


def hear(connection: "Connection", first: int, body: bytes) -> None:
    """Any packet but a message or the answer to a ping. Raises if the broker refuses."""
    if first == 0x20:  # CONNACK
        _require(body[1:2] or b"\x81", 1)
        _announce(connection, body)
    elif first == 0x40:  # PUBACK, which only the presence asks for
        _require(body[2:3], 0x80)
        connection.joined = ticks_ms()
        _say(connection, "connected")
    elif first == 0x90 and connection.joined is None:  # SUBACK, of the control topic
        _require(body[-1:], 0x80)
    elif first == 0xE0:  # DISCONNECT
        _require(body[:1] or b"\x8b", 0)
    elif first not in (0x90, 0xB0):  # SUBACK and UNSUBACK, of a client's topics
        raise OSError("it sent a packet that was not asked for")


def _require(reason: bytes, below: int) -> None:
    if reason and reason[0] >= below:
        raise OSError(_REASONS.get(reason[0], "it refused, with reason 0x%02X" % reason[0]))


def _announce(connection: "Connection", connack: bytes) -> None:
    packets = mqtt.packets
    offered = packets.read_properties(connack, 2)[0]
    if (name := offered.get(b"MCP-SERVER-NAME", connection.name)) != connection.name:
        connection.name = name
        raise OSError("it gave this server another name")  # which the will must have too
    connection.patience = min(connection.patience, (offered.get(0x13) or 65535) * 1500)
    connection.largest = offered.get(0x27, 1 << 28)
    connection.fresh, connection.pinged = ticks_ms(), None
    connection.unsent += packets.subscribe(_topic(connection, b"")) + packets.packet(
        0x33,  # retained, and at QoS 1 so that a refusal is heard
        packets.string(_topic(connection, b"presence/")) + b"\0\3",
        connection.properties + b"0" * 10,
        _ONLINE % (encode(name.decode()), connection.presence),
        b'"chipmcp":{"tools":%d}}}}' % len(connection.server.tools.entries),
    )


def hang_up(connection: "Connection") -> None:
    link, connection.link = connection.link, None
    if link:
        link.close()
    while connection.clients:
        if session := connection.clients.pop().session:
            core.roster.end(connection.server, session)


def back_off(connection: "Connection") -> float:
    """Say what went wrong, and return the seconds until the next attempt."""
    if connection.joined is not None and elapsed(connection.joined) > 10_000:
        connection.pause = 1
    pause, connection.pause = connection.pause, min(connection.pause * 2, 60)
    reason = " ".join(str(connection.failure or "no answer").split())[:120]
    if reason.startswith("-20"):  # all that a chip's getaddrinfo() says is -202, or the like
        reason = "its name was not found"
    _say(connection, "%s; trying again within %d s" % (reason, pause))
    # Spread out, so that boards that lost the broker together do not return together.
    return pause * (0.5 + os.urandom(1)[0] / 512)


def _say(connection: "Connection", news: str) -> None:
    print("chipmcp: broker %s: %s" % (connection.address[0], news), file=sys.stderr)
