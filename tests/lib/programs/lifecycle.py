"""Starts and stops servers among other coroutines, and prints what happened in each story."""

import asyncio
import json
import sys

from chipmcp import Server
from chipmcp.http import serve

FIRST, SECOND = int(sys.argv[1]), int(sys.argv[2])
CALL = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pump"}}'


def build(note):
    server = Server("lifecycle", "1")
    server.on_startup(lambda: note("open"))
    server.on_shutdown(lambda: note("close"))

    @server.on_startup
    async def warm_up():
        await asyncio.sleep(0.02)
        note("warm")

    @server.on_shutdown
    async def cool_down():
        note("cool")

    @server.tool("Runs until it is cancelled.")
    async def pump():
        try:
            note("pump on")
            await asyncio.sleep(60)
        finally:
            await asyncio.sleep(0.02)  # a valve takes a moment to shut
            note("pump off")

    return server


async def start(server, port):
    listening = asyncio.Event()
    task = asyncio.create_task(serve(server, port=port, on_listening=listening.set))
    await listening.wait()
    return task


async def stop(task):
    task.cancel()
    try:
        await task
    except asyncio.CancelledError:
        pass


async def two_transports(server, note):
    first, second = await asyncio.gather(start(server, FIRST), start(server, SECOND))
    note("both up")
    await stop(first)
    note("one down")
    await stop(second)


async def restart(server, note):
    for _ in range(2):
        await stop(await start(server, FIRST))


async def stop_in_a_call(server, note):
    task = await start(server, FIRST)
    reader, writer = await asyncio.open_connection("127.0.0.1", FIRST)
    writer.write(b"POST /mcp HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(CALL), CALL))
    await writer.drain()
    await asyncio.sleep(0.5)
    await stop(task)
    await reader.read(-1)
    note("socket closed")
    writer.close()
    await writer.wait_closed()


async def failed_startup(server, note):
    server.on_startup(lambda: 1 // 0)

    async def attempt(port):
        try:
            await asyncio.wait_for(serve(server, port=port), 2)
        except Exception as error:
            return isinstance(error, asyncio.TimeoutError)

    note(await asyncio.gather(attempt(FIRST), attempt(SECOND)))


async def failed_shutdown(server, note):
    server.on_shutdown(lambda: 1 // 0)
    await stop(await start(server, FIRST))


async def main():
    stories = {}
    for story in two_transports, restart, stop_in_a_call, failed_startup, failed_shutdown:
        events = stories[story.__name__] = []
        await story(build(events.append), events.append)
    print(json.dumps(stories))


asyncio.run(main())
