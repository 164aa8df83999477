"""Starts a server with its first transport, and stops it with its last."""

import asyncio
import os
import sys

from .. import heap, overlays
from ..port import import_packed, print_exception

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Handler
    from ..server import Server

_NAMES = 10_000  # bytes that the names of all overlays take


async def enter(server: "Server") -> "Server":
    server.transports += 1
    first = server.transports == 1
    try:
        if first:
            server.started = False
            server.jobs["chores"] = asyncio.create_task(server.keep_house())
            heap.drop_all()  # what set-up needed
            if server.features:
                rehearse(overlays, ("compaction", "dialling", "raw_schema", "websocket_accept"))
            heap.measure()
            server.live = heap.room >= heap.SPARE or server.live
            for hook in server.startup:
                await _run(hook)
            server.started = True
        while not server.started:  # another transport is running the hooks
            if not server.jobs:
                raise RuntimeError("a startup hook failed")
            await asyncio.sleep(0.01)
    except BaseException:
        if first:
            server.jobs.pop("chores").cancel()
        await leave(server)
        raise
    return server


async def leave(server: "Server") -> None:
    server.transports -= 1
    if server.transports:
        return
    jobs = list(server.jobs.values()) + [call.job for call in server.calls]
    for job in jobs:
        job.cancel()
    for _ in range(100):  # up to a second for the cancelled handlers to run their `finally`
        await asyncio.sleep(0.01)
        if all(job.done() for job in jobs):
            break
    server.jobs, server.calls, server.tasks, server.sessions = {}, [], [], {}
    for hook in server.shutdown:
        try:
            await _run(hook)
        except Exception as crash:  # the other hooks may have hardware to switch off
            print_exception(crash)


def rehearse(package: "Any", skipped: "tuple[str, ...]" = ()) -> None:
    """Load and drop each overlay. Its names stay for good, and would later split the free heap."""
    if not heap.SPARE + _NAMES < heap.collect() < heap.ROOMY:
        return
    tables: "Any" = sys.modules, package.__dict__
    for table in tables:  # these tables too grow now, and never shrink
        for key in range(18):
            table[key] = None
        for key in range(18):
            del table[key]
    for file in os.listdir(package.__file__.rpartition("/")[0]):
        name = file.partition(".")[0]
        if name not in skipped and not name.startswith("_"):
            import_packed(package.__name__ + "." + name)
            heap.load(package.__name__, name)  # so that it can be dropped
            heap.drop_all()


async def _run(hook: "Handler") -> None:
    if hasattr(result := hook(), "send"):
        await result
