"""Runs the firmware under the watchdog, and restarts it into safe mode when it keeps failing.

The library is imported late, so that loading it delays neither the watchdog nor the switching off
of outputs.
"""

import asyncio
import gc
import sys

import machine

import archive
import firmware
from firmware import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from firmware.assembly import Rest

loop = asyncio.new_event_loop()


class SetupError(Exception):
    """The user's app.py or parts failed to load. Trying again would not help."""


def run() -> None:
    """Serve until Ctrl-C. After anything else, reset the board."""
    try:
        try:
            system.tasks.append(loop.create_task(_main()))
            loop.run_until_complete(system.tasks[0])
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            try:
                firmware.shutdown.crash(error)
            except Exception:
                pass  # the reset must come all the same
            machine.reset()
    except KeyboardInterrupt:
        _park_watchdog()
        firmware.shutdown.stop()
    finally:
        _park_watchdog()  # again, in case a second Ctrl-C cut the first short


async def _main() -> None:
    # The event loop's frame has just been made. A pointer to its end keeps whatever comes to lie
    # behind it for good, so that had better be this than a module.
    bytearray(256)
    # Objects never move. Collecting often packs the lasting ones together, where otherwise they
    # would be strewn over the whole heap. Once the server starts, the library sets the pace.
    if hasattr(gc, "threshold"):  # CPython has none
        gc.threshold(4096)
    loop.set_exception_handler(_report)
    has_app, has_routines, transports = _assemble()
    if has_app:
        await once("firmware.app_loading").load()
    once("firmware.settling").finish(has_app, has_routines, transports)
    once("firmware.room").require()
    await _heartbeat()


def _assemble() -> "Rest":
    """No coroutine, since a stale pointer to a finished one would keep the config in the heap."""
    config, secrets = once("firmware.startup").start()
    once("firmware.names")
    return once("firmware.assembly").assemble(config, secrets)


def _report(loop: object, context: "dict[str, Any]") -> None:
    firmware.faults.report(context["message"], context.get("exception"), context.get("future"))


def once(path: str) -> "Any":
    """Import set-up code, so that it leaves the heap as soon as its caller is done with it."""
    package, _, name = path.rpartition(".")
    __import__(package)
    archive.page_in(path)
    sys.modules[package].__dict__.pop(name, None)
    return sys.modules.pop(path)


async def _heartbeat() -> None:
    """Each second: feed the watchdog, count the uptime, do the chores and look for trouble."""
    from chipmcp.base import memory
    from chipmcp.base.port import elapsed, ticks_ms
    from firmware import network

    last, spare, starved, is_proven = ticks_ms(), 0, 0, False
    while True:
        if system.watchdog:
            system.watchdog.feed()
        network.check()
        await asyncio.sleep(1)
        spare += elapsed(last)
        last = ticks_ms()
        system.uptime += spare // 1000
        spare %= 1000
        if system.uptime >= 60 and not is_proven:
            firmware.faults.remember(0)
            is_proven = True
        _do_chores(memory.load)
        if starved or memory.is_starved():
            starved = firmware.faults.watch_network(starved)
        if system.trial:
            firmware.trial.check()
        for task in system.tasks:
            if task.done():
                await task  # raises its error, if it had one


def _do_chores(load: "Callable[[str], Any]") -> None:
    for path in system.chores:
        if system.uptime >= system.chores[path]:
            try:
                pause = load(path).chore()
            except Exception as error:  # no reason to restart the board
                pause = 300
                firmware.faults.report(path + " failed", error)
            system.chores[path] = system.uptime + pause


def _park_watchdog() -> None:
    # It cannot be stopped, and a timer that fed it would die in mpremote's soft reset. So it gets
    # the longest time-out that a small integer holds: twelve days.
    if system.watchdog:
        machine.WDT(timeout=0x3FFFFFFF)
