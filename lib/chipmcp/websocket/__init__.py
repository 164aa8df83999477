"""MCP over WebSocket, one JSON-RPC message in each: accepted by the HTTP listener, or dialled."""

import asyncio
import os
import sys

from .. import overlays, transport
from ..port import elapsed, ticks_ms
from .channel import WebSocket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..http.connection import Connection
    from ..http.head import Head
    from ..server import Server


class _Occupant:
    """Stands as an HTTP connection's writer, so that dropping the connection closes the channel."""

    def __init__(self, channel: WebSocket) -> None:
        self.cancel = channel.close

    def watch(self, quiet_ms: int) -> None:
        pass  # the channel has its own time limits


async def upgrade(connection: "Connection", head: "Head") -> None:
    """Take over an HTTP connection whose request has passed the guard."""
    server, response = connection.listener.server, overlays.websocket_accept.response(connection)
    connection.standing = True
    await connection.send(response)
    channel = WebSocket(connection.link, server.limits, False, connection.data)
    connection.writer, connection.data, head.headers, response = _Occupant(channel), b"", {}, None
    await transport.serve(server, channel, read_only=head.read_only, portable=head.portable)
    raise EOFError


async def dial(
    server: "Server",
    url: str,
    *,
    ca: "str | None" = None,
    token: "str | None" = None,
    read_only: bool = False,
    portable: bool = False,
) -> None:
    """Connect to a ws:// or wss:// endpoint and serve it, again and again until cancelled.

    :param ca: A PEM file with the authority that signed the endpoint's certificate.
    :param token: Sent as Bearer.
    :param read_only: The endpoint can read, but change nothing.
    :param portable: Lists tool names with `_` for `.`.
    """
    address, pause = overlays.dialling.address(url, ("ws", "wss"), ca, token), 1
    async with server:
        while True:
            try:
                opening = overlays.dialling.websocket(address, server.limits)
                channel: "Any" = await asyncio.wait_for(opening, server.limits.request_seconds)
                began, opening = ticks_ms(), None
                try:
                    _say(address, "connected")
                    await transport.serve(server, channel, read_only=read_only, portable=portable)
                finally:
                    channel.close()
                if elapsed(began) > 10_000:  # an endpoint that hangs up at once has failed too
                    pause = 1
                reason = channel.violation.args[1] if channel.violation else "disconnected"
            except asyncio.TimeoutError:
                reason = "no answer"
            except Exception as error:
                reason = overlays.dialling.explain(error)
            channel = opening = None
            _say(address, "%s; trying again within %d s" % (reason, pause))
            # Spread out, so that boards that lost the endpoint together do not return together.
            await asyncio.sleep(pause * (0.5 + os.urandom(1)[0] / 512))
            pause = min(pause * 2, 60)


def _say(address: "Any", news: str) -> None:
    # The rest of the URL often holds a token.
    print("chipmcp: dial-out to %s: %s" % (address[0], news), file=sys.stderr)
