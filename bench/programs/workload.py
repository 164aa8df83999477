"""One of everything that a server can offer."""

import asyncio
import sys

from chipmcp import Array, Bool, Float, Int, Object, Server, Str
from chipmcp.content import File
from chipmcp.http import serve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

server = Server("workload", "1.0.0")
LEVEL = Int("level", "Percent", min=0, max=100)
RGB = [Int(name, min=0, max=255) for name in ("red", "green", "blue")]
RAW = {"type": "object", "properties": {"level": {"type": "integer", "maximum": 100}}}


@server.tool("Set the level", LEVEL)
def set_level(level: int) -> str:
    return "level=%d" % level


def take(value: "Any") -> str:
    return "taken"


server.tool("Take a number", Float("value", min=0), name="float")(take)
server.tool("Take text", Str("value"), name="string")(take)
server.tool("Take a flag", Bool("value"), name="boolean")(take)
server.tool("Take numbers", Array("value", "Numbers", Int(min=0)), name="array")(take)
server.tool("Take a colour", Object("value", "A colour", *RGB), name="object")(take)
server.tool("Set the level by a raw schema", schema=RAW, name="raw")(set_level)


@server.tool("Report the state")
def state() -> "dict[str, Any]":
    return {"level": 50, "on": True}


@server.tool("Set the level in a moment", LEVEL, task=True)
async def later(level: int) -> str:
    await asyncio.sleep(0)
    return set_level(level)


@server.tool("Report progress", context=True)
async def work(ctx: "Any") -> str:
    await ctx.progress(1, 2)
    return "worked"


@server.tool("Ask for the client's roots", context=True)
async def ask(ctx: "Any") -> str:
    return "roots=%d" % len(await ctx.roots())


@server.tool("Announce a change")
def touch() -> str:
    server.resource_updated("bench://note")
    return "touched"


@server.tool("Announce new tools")
def relist() -> str:
    server.list_changed("tools")
    return "announced"


@server.resource("bench://note", "A note")
def note() -> str:
    return "a short note"


@server.resource("bench://rooms/{room}", "A room")
def room(room: str) -> str:
    return "room " + room


@server.resource("bench://file", "A file of several blocks")
def file() -> File:
    return File("chipmcp/server.mpy")


@server.prompt("Describe a room", Str("room", choices=("hall", "study")))
def describe(room: str) -> str:
    return "Describe the " + room


asyncio.run(serve(server, port=int(sys.argv[1]), token="token", websocket=True))
