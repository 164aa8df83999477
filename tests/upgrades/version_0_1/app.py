"""The programs in the manual of version 0.1.0, joined into one app."""

import asyncio

from chipmcp import Int, Server, Str, ToolError, transport
from chipmcp.client import Client
from chipmcp.transport.memory import pair


async def blink():
    print("blinking")


class Channel:
    def __init__(self, end):
        self.end = end

    async def receive(self):
        return await self.end.receive()

    async def send(self, data):
        await self.end.send(data)


def setup(server: Server) -> None:
    @server.on_startup
    def start():
        asyncio.create_task(blink())

    @server.tool("Greet someone.", Str("name", "Who to greet", max=40), read_only=True)
    def greet(name: str) -> str:
        return "Hello, %s!" % name

    @server.tool("Set the lamp's brightness.", Int("level", "Percent", min=0, max=100))
    def set_level(level):
        if level > 90:
            raise ToolError("The lamp is too hot. Try again in a minute.")
        return "level=%d" % level

    @server.resource("lamp://sensors/{id}", "One reading.", Str("id", choices=("lux", "heat")))
    def sensor(id):
        return {"value": len(id)}

    @server.tool("Call set_level as a client, over a transport of one's own.")
    async def relay():
        near, far = pair()
        asyncio.create_task(transport.serve(server, Channel(far)))
        async with Client(near) as lamp:
            result = await lamp.call_tool("set_level", {"level": 40})
            return [result.get("isError", False), result["content"][0]["text"]]
