"""Runs the firmware under the watchdog, and restarts it into safe mode when it keeps failing.

The count of short-lived boots and the last error are kept in RTC memory, which outlasts a reset,
costs no flash wear, and is forgotten at power-on. The library is imported late, so that loading it
delays neither the watchdog nor the switching off of outputs.
"""

import asyncio
import gc
import sys

import machine

import firmware
from firmware import say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CRASH_LIMIT = 3
_STARVED_SECONDS = 10  # for which the network may lack memory before the board restarts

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
    # Objects never move. Collecting often packs the lasting ones together, where otherwise they
    # would be strewn over the whole heap. Once the server starts, the library sets the pace.
    if hasattr(gc, "threshold"):  # CPython has none
        gc.threshold(4096)
    loop.set_exception_handler(_report)
    await once("firmware.startup").start()
    once("firmware.room").require()
    await _heartbeat()


def _report(loop: object, context: "dict[str, Any]") -> None:
    """Print the error of a task that nobody awaits. asyncio would not name the library's files."""
    say(context["message"])
    if "exception" in context:
        from chipmcp.base.port import print_exception

        print_exception(context["exception"])
        if system.server and context.get("future") not in system.tasks:  # those end in a restart
            firmware.status.note_dead_task(describe(context["exception"]))


def once(path: str) -> "Any":
    """Import set-up code, so that it leaves the heap as soon as its caller is done with it."""
    __import__(path)
    package, _, name = path.rpartition(".")
    delattr(sys.modules[package], name)
    return sys.modules.pop(path)


async def _heartbeat() -> None:
    """Each second: feed the watchdog, count the uptime, save the settings and look for trouble."""
    from chipmcp.base.port import elapsed, ticks_ms
    from firmware import builtin, network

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
            remember(0)
            is_proven = True
        if builtin.save_due and system.uptime >= min(builtin.save_due):
            builtin.state_file.save()
        _do_chores()
        starved = _watch_network(starved)
        if system.trial:
            firmware.trial.check()
        for task in system.tasks:
            if task.done():
                await task  # raises its error, if it had one


def _do_chores() -> None:
    for path in system.chores:
        if system.uptime >= system.chores[path]:
            from chipmcp.base import memory

            try:
                pause = memory.load(path).chore()
            except Exception as error:  # no reason to restart the board
                pause = 300
                _report(loop, {"message": path + " failed", "exception": error})
            system.chores[path] = system.uptime + pause


def _watch_network(seconds: int) -> int:
    """The last defence, since a starved network only falls silent. Counts the seconds of it."""
    from chipmcp.base import memory

    if not memory.is_starved():
        if seconds:
            say("memory: the network has recovered")
        return 0
    if not seconds:
        say("memory: the network has only %d bytes left, so letting go" % memory.network()[0])
    if seconds >= _STARVED_SECONDS:
        raise MemoryError("the network ran out of memory")
    memory.release()
    return seconds + 1


def _park_watchdog() -> None:
    # It cannot be stopped, and a timer that fed it would die in mpremote's soft reset. So it gets
    # the longest time-out that a small integer holds: twelve days.
    if system.watchdog:
        machine.WDT(timeout=0x3FFFFFFF)


def describe(error: BaseException) -> str:
    return ("%s: %s" % (type(error).__name__, error))[:160]


def remember(boots: int, error: str = "") -> None:
    console = machine.RTC().memory()[-system.CONSOLE_BYTES :]
    if len(console) < system.CONSOLE_BYTES or console[0]:
        console = b""
    machine.RTC().memory(b"chipmcp%d%s" % (boots, error.encode()) + console)


def recall() -> "tuple[int, str]":
    memory = machine.RTC().memory().partition(b"\0")[0]
    try:
        return (int(memory[7:8]), memory[8:].decode()) if memory[:7] == b"chipmcp" else (0, "")
    except ValueError:  # a brownout may leave it garbled
        return 0, ""
