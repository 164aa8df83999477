"""A compact server, with handlers of the kinds that can be kept on flash and that cannot."""

import asyncio
import sys

from chipmcp import Array, Bool, Float, Int, Object, Server, Str
from chipmcp.http import serve

server = Server("shelved", "1", page_size=2)
rooms = ["hall"]


@server.tool(
    "Nested.",
    Array("rows", "", Object("", "", Int("n", min=1), Str("s", choices=("a", "b"), default="a"))),
    Float("gain", max=0.1, default=0.05),
    output=[Float("gain")],
    name="a.nested",
    read_only=True,
)
def nested(rows, gain):
    return {"gain": gain, "rows": rows}


@server.tool("Raw.", schema={"properties": {"n": {"type": "integer", "maximum": 3}}})
def raw(n=0):
    return n


@server.tool("Comes on slowly.", Bool("on", off=False))
async def heater(on):
    print("heating" if on else "cold")
    await asyncio.sleep(60 if on else 0)


@server.prompt("Shares a tool's name.", Str("room", complete=rooms), name="raw")
def visit(room):
    rooms.append(room)
    return room


@server.prompt("So does this.", name="heater")
def warm():
    return "warm"


server.tool("Not listed.", name="hidden", listed=False)(lambda: "found")
server.compact("listings")
asyncio.run(serve(server, port=int(sys.argv[1])))
