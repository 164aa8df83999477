"""The library's parsers on the serving side, as functions for `cases`."""

from cases import Link, answering, serve

from chipmcp import McpError, Server, core, features, mqtt
from chipmcp.base.codec import blocks, decode, encode
from chipmcp.core.dispatcher import handle
from chipmcp.core.request import Peer
from chipmcp.http import options
from chipmcp.http.connection import Connection
from chipmcp.http.listener import Listener

server = Server("parsers", "1")
server.method("echo")(lambda ctx, params: {"params": params})
server.tool("Echo", name="echo", context=True)(lambda ctx: {"params": ctx.params})
server.limits.streams = 0  # so that no response is a stream without end
listener = Listener(server)
options.set_guard(listener, "127.0.0.1", "token", "reader", False, ("http://own.example",), ())
options.set_routes(listener, "/mcp_server", False, None)


async def http(*pieces):
    link = Link(pieces)
    await Connection(listener, link).task
    assert link.pieces is None and not listener.connections
    return [link.sent]


async def value(data):
    """Twice, since the second time may be decided by what was remembered of the first."""
    outcomes = []
    for _ in range(2):
        try:
            outcomes.append(encode([decode(data, server.limits.nesting)]))
        except McpError as error:
            outcomes.append(encode(error.code))
    return outcomes


class NoPattern:
    """Stands in for the module `envelope`, and recognises nothing."""

    was_asked = False

    def open_usual(self, data, nesting):
        self.was_asked = True


async def both_ways(data, nesting):
    """What the envelope's pattern makes of a message, then the replies with and without it."""
    server.limits.nesting, envelope = nesting[0], core.envelope
    opened = encode(envelope.open_usual(data, nesting[0]))
    replies = [handle(server, Peer(), data)]
    core.envelope = stand_in = NoPattern()
    replies.append(handle(server, Peer(), data))
    core.envelope = envelope
    assert stand_in.was_asked
    return [opened] + [b"".join(blocks(reply or b"null")) for reply in replies]


async def template(pattern, uri):
    return [encode(features.uri_template.match(pattern.decode(), uri.decode()))]


async def broker(*pieces):
    """One attempt on a broker that sends these. What it is sent, and why the attempt ends."""
    connection = mqtt.Connection(server, False, False)
    mqtt.options.set_broker(connection, "mqtt://127.0.0.1", None, False)
    mqtt.options.set_presence(connection, None, None)
    link = answering(mqtt.connection, pieces)
    mqtt.broker.greet(connection)
    await connection._read()
    mqtt.broker.hang_up(connection)
    return [link.sent, repr(connection.failure).encode()]


serve(globals())
