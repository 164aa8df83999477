"""Runs the firmware under the watchdog, and restarts it into safe mode when it keeps failing.

The count of short-lived boots and the last error are kept in RTC memory, which outlasts a reset,
costs no flash wear, and is forgotten at power-on. The library is imported late, so that loading it
delays neither the watchdog nor the switching off of outputs.
"""

import asyncio
import gc
import sys
import time

import machine

import firmware
from firmware import overlays, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CRASH_LIMIT = 3

tasks: "list[Any]" = []  # run until shutdown; an error in one is a crash
cleanups: "list[tuple[Any, ...]]" = []  # (function, *arguments), run however the firmware ends
watchdog: "machine.WDT | None" = None


class SetupError(Exception):
    """The user's app.py or parts failed to load. Trying again would not help."""


def run() -> None:
    """Serve until Ctrl-C. After anything else, reset the board."""
    loop = asyncio.new_event_loop()
    try:
        try:
            tasks.append(loop.create_task(_main()))
            loop.run_until_complete(tasks[0])
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            try:
                _wind_up_crash(loop, error)
            except Exception:
                pass  # most likely out of memory, which only the reset cures
            machine.reset()
    except KeyboardInterrupt:
        _park_watchdog()
        remember(0)
        _shut_down(loop)
        say("stopped")
    finally:
        _park_watchdog()  # again, in case a second Ctrl-C cut the first short


def _wind_up_crash(loop: "Any", error: BaseException) -> None:
    from chipmcp.port import print_exception

    if isinstance(error, SetupError):
        remember(CRASH_LIMIT, str(error))
    else:
        remember(recall()[0], describe(error))
        print_exception(error)
    _shut_down(loop)
    say("restarting")
    time.sleep(10 if system.safe_mode else 0.1)


async def _main() -> None:
    # Objects never move. Collecting often packs the lasting ones together, where otherwise they
    # would be strewn over the whole heap and leave no room for a large request.
    if hasattr(gc, "threshold"):  # CPython has none
        gc.threshold(2048)  # until the server starts and sets its own pace
    await _start()
    forget("startup", "assembly")
    from chipmcp import overlays as library_overlays

    library_overlays.rehearsal.rehearse(overlays)
    await _heartbeat()


def forget(*names: str) -> None:
    """Set-up code and its strings are needed once. The heap has better uses."""
    for name in names:
        if sys.modules.pop("firmware." + name, None):
            delattr(firmware, name)


def _start() -> "Any":
    from firmware.startup import start

    return start()


async def _heartbeat() -> None:
    """Each second: feed the watchdog, count the uptime, save the settings and check the tasks."""
    from chipmcp.port import elapsed, ticks_ms

    last, spare, proven = ticks_ms(), 0, False
    while True:
        try:
            if watchdog:
                watchdog.feed()
            await asyncio.sleep(1)
            spare += elapsed(last)
            last = ticks_ms()
            system.uptime += spare // 1000
            spare %= 1000
            if system.uptime >= 60 and not proven:
                remember(0)
                proven = True
            if system.save_due and system.uptime >= min(system.save_due):
                overlays.state_file.save()
        except MemoryError:
            pass  # a busy moment: it comes round again
        for task in tasks:
            if task.done():
                await task  # raises its error, if it had one


async def watch_wifi(ssid: str, password: str) -> None:
    wlan = system.wlan
    while True:
        try:
            is_well = wlan.isconnected() and wlan.ifconfig()[0] == system.address
            if not is_well or system.uptime >= system.clock_due:
                await overlays.wifi.connect(ssid, password)
        except Exception as error:
            say("Wi-Fi: %r" % error)
        await asyncio.sleep(1)


def _park_watchdog() -> None:
    # It cannot be stopped, and a timer that fed it would die in mpremote's soft reset. So it gets
    # the longest time-out that a small integer holds: twelve days.
    if watchdog:
        machine.WDT(timeout=0x3FFFFFFF)


def _shut_down(loop: "Any") -> None:
    try:
        loop.run_until_complete(_cancel_tasks())
    finally:
        for cleanup in cleanups:
            cleanup[0](*cleanup[1:])


async def _cancel_tasks() -> None:
    """Give the transports a second to close their sockets and run the shutdown hooks."""
    for task in tasks:
        task.cancel()
    for _ in range(50):
        if not all(task.done() for task in tasks):
            await asyncio.sleep(0.02)


def describe(error: BaseException) -> str:
    return ("%s: %s" % (type(error).__name__, error))[:160]


def remember(boots: int, error: str = "") -> None:
    machine.RTC().memory(("chipmcp%d%s" % (boots, error)).encode())


def recall() -> "tuple[int, str]":
    memory = machine.RTC().memory()
    return (memory[7] - 48, memory[8:].decode()) if memory.startswith(b"chipmcp") else (0, "")
