"""Gives the library's parsers a case for each line of input, and prints what came of it.

Bytes travel as hexadecimal, so that nothing on the way can repair or damage them.
"""

import asyncio
import json
import sys

from chipmcp import McpError, Server, heap, overlays
from chipmcp.codec import blocks, decode, encode
from chipmcp.dispatcher import handle
from chipmcp.http.connection import Connection
from chipmcp.http.listener import Listener
from chipmcp.overlays.shortcut import open_request
from chipmcp.request import Peer

server = Server("parsers", "1")
server.method("echo")(lambda ctx, params: {"params": params})
server.tool("Echo", name="echo", context=True)(lambda ctx: {"params": ctx.params})
server.live = False  # so that no response is a stream without end
listener = Listener(server)
overlays.http_setup.set_guard(listener, "127.0.0.1", "token", None, False, (), ())
overlays.http_setup.set_routes(listener, "/mcp_server", False, None)


class Link:
    """Stands for a socket on which the pieces arrive one by one, and then the end."""

    def __init__(self, pieces):
        self.pieces, self.sent = pieces, b""

    async def receive(self, *_):
        return self.pieces.pop(0) if self.pieces else b""

    def write(self, data):
        self.sent += data
        return True

    def close(self):
        self.pieces = None


async def http(*pieces):
    link = Link(list(pieces))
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


async def both_ways(data):
    """What the shortcut makes of a message, then the replies with and without it."""
    opened = encode(open_request(data, server.limits.nesting))
    replies = []
    for tight in False, True:  # a tight heap does without the shortcut
        heap.tight = tight
        replies.append(handle(server, Peer(), data))
    heap.tight = False
    return [opened] + [b"".join(blocks(reply or b"null")) for reply in replies]


async def template(pattern, uri):
    return [encode(overlays.uri_template.match(pattern.decode(), uri.decode()))]


async def main():
    while line := sys.stdin.readline():
        name, *arguments = json.loads(line)
        outcomes = await globals()[name](*map(bytes.fromhex, arguments))
        print(json.dumps([outcome.hex() for outcome in outcomes]))


asyncio.run(main())
