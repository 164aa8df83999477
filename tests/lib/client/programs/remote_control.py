"""Drives a client as its standard input says. Each line is a list of [method, arguments, options],
which run at once, and is answered by a line with their outcomes. Arguments: TARGET OPTIONS."""

import asyncio
import gc
import json
import sys

from chipmcp import McpError
from chipmcp.client import Client
from chipmcp.stdio import Input, Output
from chipmcp.transport.lines import Lines

heard = []


def hear(*what):
    heard.append(what)


async def outcome(running):
    try:
        return {"value": await running}
    except McpError as error:
        return {"error": "McpError", "code": error.code}
    except (OSError, asyncio.TimeoutError) as error:
        name = type(error).__name__
        return {"error": name, "text": str(error), "status": getattr(error, "status", 0)}


async def obey(client, method, arguments, options):
    if method == "facts":
        gc.collect()
        heap = gc.mem_alloc() if hasattr(gc, "mem_alloc") else 0
        return [client.protocol_version, client.server_info["name"], heard, heap]
    if options.pop("progress", False):
        options["on_progress"] = hear
    return await getattr(client, method)(*arguments, **options)


async def reach(target):
    if "://" in target:
        return target
    if target == "memory":
        import anywhere

        from chipmcp import transport
        from chipmcp.transport.memory import pair

        near, far = pair()
        asyncio.create_task(transport.serve(anywhere.build({}), far))
        return near
    if target.isdigit():
        return Lines(*await asyncio.open_connection("127.0.0.1", int(target)))
    from chipmcp.serial.caller import connect

    return await connect(*await asyncio.open_connection("127.0.0.1", int(target[6:])))


async def main(target, options):
    console = Lines(Input(), Output())

    async def converse():
        async with Client(await reach(target), on_notification=hear, **options) as client:
            await console.send(b"{}")
            while line := await console.receive():
                running = [outcome(obey(client, *each)) for each in json.loads(line)]
                await console.send(json.dumps(await asyncio.gather(*running)).encode())

    await console.send(json.dumps(await outcome(converse())).encode())


asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
