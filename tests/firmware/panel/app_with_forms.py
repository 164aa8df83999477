"""An app.py with a tool for each kind of control."""

import asyncio

from chipmcp import Array, Bool, Float, Int, Object, Str
from chipmcp.content import Image

MARKUP = "<img src=//127.0.0.1:9/x onerror=alert(1)><b>bold</b>"


def setup(server):
    @server.tool(
        "Returns its arguments.",
        Str("note", "Any text", header="Note"),
        Int("level", "A short range", min=0, max=10),
        Int("count", "A long range"),
        Float("ratio", "A fraction", min=0, max=1, default=0.5),
        Bool("loud", "A flag"),
        Str("room", "Many choices", choices=("a", "b", "c", "d", "e")),
        Array("path", "A list", Int()),
        Object("place", "Some fields", Int("x"), Int("y", default=None)),
        Str("extra", "Left empty", default=None),
    )
    def echo(**arguments):
        return arguments

    @server.tool(MARKUP, Str("pick", MARKUP, choices=(MARKUP,)), title=MARKUP)
    def markup(pick):
        return pick

    @server.tool("Asks twice.", context=True)
    async def interview(ctx):
        first = await ctx.elicit("Who are you?", Str("name"), Int("age", default=None))
        second = await ctx.elicit(MARKUP, Bool("sure", "Keep my name"))
        return dict(first["content"], **second["content"])

    @server.tool("Never ends.", context=True)
    async def slow(ctx):
        try:
            await ctx.progress(1, 4)
            await asyncio.sleep(600)
        finally:
            print("slow has stopped")

    @server.tool("Reports all but its last step.", context=True)
    async def steps(ctx):
        for step in range(3):
            await ctx.progress(step, 3)
            await asyncio.sleep(0.1)

    @server.tool("Says that it ran.")
    def count():
        print("counted")

    @server.tool("Fails.")
    def crash():
        raise OSError(110)

    @server.tool("Runs only as a task.", context=True, task="required")
    async def errand(ctx):
        return (await ctx.elicit("Carry on?"))["action"]

    @server.tool("Returns a picture.", read_only=True)
    def photo():
        return Image(
            b'<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>', "image/svg+xml"
        )

    @server.tool("Adds a tool.")
    def grow():
        server.tool("Is new.", name="sprout")(lambda: None)
