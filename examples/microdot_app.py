"""MCP inside a Microdot app that has routes of its own. The optional argument is the port.

POST /mcp answers one message at a time. The WebSocket at /mcp/socket is a whole channel, which also
carries progress, notifications and questions.
"""

import asyncio
import sys

from microdot import Microdot
from microdot.websocket import WebSocketError, with_websocket

from chipmcp import Int, Server, transport
from chipmcp.transport.oneshot import exchange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

app = Microdot()
server = Server("lamp", "1.0.0")
lamp = {"level": 0}


@server.tool("Set the lamp's brightness.", Int("level", "Percent", min=0, max=100))
def set_level(level: int) -> str:
    lamp["level"] = level
    return "level=%d" % level


@app.get("/")
async def home(request: "Any") -> str:
    return "The lamp is at %d%%." % lamp["level"]


@app.before_request
async def guard(request: "Any") -> "Any":
    """Who may come in is the app's business. Check a token here before listening on a network."""
    host = request.headers.get("Host", "")
    ours = host.split(":")[0] in ("127.0.0.1", "localhost")
    if not ours or request.headers.get("Origin", "http://" + host) != "http://" + host:
        return "Foreign Host or Origin", 403
    return None


@app.post("/mcp")
async def mcp(request: "Any") -> "Any":
    status, body = await exchange(server, request.body)
    return body, status, {"Content-Type": "application/json"}


class Channel:
    """All that a transport needs: a way in and a way out."""

    def __init__(self, socket: "Any") -> None:
        self.socket = socket

    async def receive(self) -> "bytes | None":
        try:
            message = await self.socket.receive()
        except WebSocketError:
            return None
        return message.encode() if isinstance(message, str) else bytes(message)

    async def send(self, data: bytes) -> None:
        await self.socket.send(data.decode())


@app.get("/mcp/socket")
@with_websocket
async def mcp_socket(request: "Any", socket: "Any") -> None:
    await transport.serve(server, Channel(socket))


async def main(port: int) -> None:
    async with server:
        await app.start_server("127.0.0.1", port)


asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 8080))
