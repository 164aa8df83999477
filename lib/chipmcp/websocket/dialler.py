"""Dial-out: serves an endpoint that the board connects to, and returns to it with backoff."""

import asyncio
import os
import sys

from .. import overlays, transport
from ..port import elapsed, ticks_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..server import Server


async def keep_serving(
    server: "Server",
    url: str,
    *,
    ca: "str | None" = None,
    token: "str | None" = None,
    read_only: bool = False,
    portable: bool = False,
) -> None:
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
