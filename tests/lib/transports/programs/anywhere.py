"""One server, on the transport that is asked for. Arguments: PORT TRANSPORT [OPTIONS_AS_JSON]."""

import asyncio
import gc
import json
import sys
import time

from chipmcp import Bool, Int, Limits, Server, Str, ToolError
from chipmcp.base import memory


def build(limits):
    server = Server("anywhere", "1.0.0", page_size=4, limits=Limits(**limits))
    diary, opened = {}, set()
    tag = Str("tag", "Names an entry in the diary")

    @server.tool("Repeat.", Str("text", "Any"), name="say.back", read_only=True)
    def say_back(text):
        return text

    @server.tool("Add.", Int("a", "A", header="A"), Int("b", "B", min=0))
    def add(a, b):
        if a == 13:
            raise ToolError("Unlucky.")
        return a + b

    @server.tool("Wait until the tag is opened.", tag)
    async def gate(tag):
        diary[tag] = "waiting"
        try:
            while tag not in opened:
                await asyncio.sleep(0.01)
            diary[tag] = "passed"
        except asyncio.CancelledError:
            diary[tag] = "cancelled"
            raise
        return tag

    server.tool("Open a tag.", tag, name="open")(lambda tag: opened.add(tag))
    server.tool("Read the diary.", tag, name="peek")(lambda tag: diary.get(tag, "unseen"))

    @server.tool("Print, and report progress.", context=True)
    async def chatter(ctx):
        for step in 1, 2, 3:
            print('{"jsonrpc":"2.0","id":%s,"result":{}}' % json.dumps(ctx.request_id))
            print("no newline", end="")
            await ctx.progress(step, 3)
            await asyncio.sleep(0.01)
        return "done"

    @server.tool("Ask the user.", tag, context=True)
    async def ask(ctx, tag):
        diary[tag] = diary.get(tag, "") + "ran "
        answer = await ctx.elicit("Sure?", Bool("sure", "Yes or no"))
        return diary[tag] + str(answer["content"]["sure"])

    @server.tool("Leave the reply for the client to fetch.", context=True)
    async def later(ctx):
        await ctx.progress(1)
        await ctx.close_sse_stream()
        await asyncio.sleep(0.1)
        return "fetched"

    @server.tool("Block the event loop.", Int("ms", "How long"))
    def block(ms):
        time.sleep(ms / 1000)

    @server.tool("Change the note.")
    def touch():
        server.resource_updated("note://one")

    @server.tool("Switch the valve.", Bool("on", "Open or shut", off=False))
    def valve(on):
        diary["valve"] = diary.get("valve", "") + ("on " if on else "off ")

    @server.tool("Live heap.")
    def heap():
        memory.release()
        return gc.mem_alloc()

    server.resource("note://one", "A note.", name="one")(lambda: "first")

    @server.resource("file://{name}", "A file.", name="file")
    def file(name):
        from chipmcp.content import File

        return File(name, text=True)

    server.prompt("Greet.", Str("who", "Whom"), name="greet")(lambda who: "Hello, " + who)
    server.on_startup(lambda: print("started"))
    server.on_shutdown(lambda: print("stopped"))
    return server


async def over_tcp(server, port, through_memory):
    from chipmcp import transport
    from chipmcp.transport.lines import Lines

    async def copy(source, sink):
        while (data := await source.receive()) is not None:
            await sink.send(data)

    async def talk(reader, writer):
        try:
            if not through_memory:
                await transport.serve(server, Lines(reader, writer, server.limits.body))
                return
            from chipmcp.transport.memory import pair

            lines, (near, far) = Lines(reader, writer, 20000), pair()
            asyncio.create_task(transport.serve(server, far))
            back = asyncio.create_task(copy(near, lines))
            try:
                await copy(lines, near)
            finally:
                back.cancel()
                near.close()
        except OSError:
            pass
        finally:
            writer.close()
            await writer.wait_closed()

    async with server:
        await asyncio.start_server(talk, "127.0.0.1", port)
        await asyncio.Event().wait()


async def hang_up(reader, writer):
    writer.close()
    await writer.wait_closed()


async def main(port, way, options):
    server = build(options.get("limits", {}))
    if way in ("stdio", "serial"):
        await __import__("chipmcp." + way, None, None, ("serve",)).serve(server)
    elif way in ("lines", "memory"):
        await over_tcp(server, port, way == "memory")
    elif way == "dial":
        from chipmcp.websocket import dial

        if "ca" in options["dial"] or options["dial"]["url"].startswith("ws:"):
            await asyncio.start_server(hang_up, "127.0.0.1", port)  # the sign that it has started
        await dial(server, **options["dial"])
    elif way == "mqtt":
        from chipmcp import http, mqtt

        await asyncio.gather(mqtt.serve(server, **options["mqtt"]), http.serve(server, port))
    else:
        from chipmcp.http import serve

        await serve(server, port, websocket=way == "websocket", **options.get("serve", {}))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), sys.argv[2], json.loads((sys.argv[3:] or ["{}"])[0])))
