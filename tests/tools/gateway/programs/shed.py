"""A board on a broker, and on HTTP. Arguments: PORT NAME URL [TAG]..."""

import asyncio
import sys

from chipmcp import Bool, McpError, Server, Str, ToolError, http, mqtt

name, url, tags = sys.argv[2], sys.argv[3], sys.argv[4:]
description = "Waters the %s." % name
server = Server(name, "1", instructions="%s\nTags: %s." % (description, ", ".join(tags)))
state = {"soil": len(name)}


@server.tool("Read the soil.", read_only=True, meta={"ui": {"resourceUri": "ui://shed/app"}})
def soil_read():
    return state["soil"]


@server.tool("Water a little.")
def drip():
    state["soil"] += 1
    server.resource_updated("device://sensors/soil")
    return state["soil"]


@server.tool("Run until cancelled.", task=True)
async def pump():
    print("pump on")
    try:
        await asyncio.sleep(600)
    finally:
        print("pump off")


@server.tool("Ask, then soak.", task="required", context=True)
async def soak(ctx):
    await asyncio.sleep(0)
    if not (await ctx.elicit("Soak?", Bool("sure")))["content"]["sure"]:
        raise ToolError("Not soaked.")
    return "soaked"


@server.resource("device://sensors/{id}", "A part.", Str("id"))
async def sensor(id):
    await asyncio.sleep(0)
    if name == "broken":
        raise ToolError("Check its wiring.")
    return {"uri": "device://sensors/" + id, "value": state[id]} if id in state else None


server.resource("ui://shed/app", "An app.", mime_type="text/html")(lambda: "<p>" + name)


def know_no_newer_revision(request):
    raise McpError(-32601, "Method not found")


if name == "old":
    server.methods["server/discover"] = know_no_newer_revision


async def main():
    transports = [http.serve(server, port=int(sys.argv[1]))]
    if url:
        meta = {"tags": tags, "parts": ["soil"], "chip": "0a0b"}
        transports.append(mqtt.serve(server, url, description=description, meta=meta))
    await asyncio.gather(*transports)


asyncio.run(main())
