"""The gateway over stdin and stdout."""

import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import anyio
from mcp.server.lowlevel.server import Server
from mcp.server.stdio import stdio_server

from chipmcp_tools.gateway.empty_lists import mended

LAST_REPLY_SECONDS = 5


async def serve(server: Server) -> None:
    """Serve until the input ends. The SDK would drop the requests that came just before that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the thread that reads stdin cannot be cancelled
    forward, forwarded = anyio.create_memory_object_stream[Any]()
    unanswered = 0

    async def count(ctx: Any, call_next: Callable[[Any], Awaitable[Any]]) -> Any:
        nonlocal unanswered
        ends = ctx.method not in ("subscriptions/listen", "notifications/initialized")
        unanswered += ends
        try:
            return await call_next(ctx)
        finally:
            unanswered -= ends

    server.middleware.insert(0, count)
    lines: Any = _lines()  # the SDK asks for a file, and only iterates over it
    async with stdio_server(lines) as (read, write), anyio.create_task_group() as tasks:
        tasks.start_soon(server.run, forwarded, write, server.create_initialization_options())
        with forward:
            async for message in read:
                await forward.send(message)
            with anyio.move_on_after(LAST_REPLY_SECONDS):
                quiet = 0
                while quiet < 2:  # twice, as a request takes a moment to start and to be written
                    await anyio.sleep(0.05)
                    quiet = 0 if unanswered else quiet + 1


async def _lines() -> AsyncIterator[str]:
    async for line in anyio.wrap_file(sys.stdin.buffer):
        yield mended(line).decode(errors="replace")
