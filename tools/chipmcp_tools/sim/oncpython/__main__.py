"""Boots the board's files on CPython, with MicroPython's extras added to its modules."""

import _thread
import asyncio
import ctypes
import functools
import gc
import importlib
import io
import os
import runpy
import signal
import sys
import time
import traceback
import types
from typing import Any
from unittest import mock

from chipmcp_tools.sim.onchip import link
from chipmcp_tools.sim.oncpython import framebuf, sockets


class Pipe(io.FileIO):
    """Takes text too, as MicroPython's files do."""

    def write(self, data: Any, /) -> int:
        return super().write(data.encode() if isinstance(data, str) else data)


def joined(name: str) -> Any:
    """A module of onchip/ that on MicroPython is part of link.py."""
    with mock.patch.dict(sys.modules, link=link, sockets=sockets):
        return importlib.import_module(f"chipmcp_tools.sim.onchip.{name}")


def connect(pipe: int, bell: int) -> None:
    libc = ctypes.CDLL(None)
    link.libc = libc.sigsetmask, signal.pthread_kill
    link.pipe = Pipe(pipe, "r+")
    link.schedule = run_callback
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGWINCH, lambda *_: run_callback(link.run, None))
    interrupt = functools.partial(signal.pthread_kill, link.main, signal.SIGWINCH)
    _thread.start_new_thread(link.wait, (open(bell, "rb", buffering=0), bytearray(1), interrupt))


def run_callback(function: Any, argument: Any) -> None:
    try:
        function(argument)
    except Exception:
        traceback.print_exc()


def add_micropython(heap: int) -> None:
    modules, *_, uname, implementation = link.call(link.board, "start")
    del modules["socket"]  # CPython's own is held to the same rules
    micropython = types.SimpleNamespace(
        const=lambda value: value,
        schedule=link.push,
        kbd_intr=lambda character: None,
    )
    sys.modules.update(modules, micropython=micropython, framebuf=framebuf)  # pyright: ignore
    ticks = joined("ticks")
    ticks.clock = link.board.clock
    time.__dict__.update(
        time=ticks.seconds,
        gmtime=ticks.gmtime,
        localtime=ticks.gmtime,
        mktime=ticks.mktime,
        ticks_ms=lambda: time.monotonic_ns() // 1_000_000,
        ticks_us=lambda: time.monotonic_ns() // 1000,
        ticks_add=lambda ticks, delta: ticks + delta,
        ticks_diff=lambda end, start: end - start,
        sleep_ms=lambda ms: time.sleep(max(ms, 0) / 1000),
        sleep_us=lambda us: time.sleep(max(us, 0) / 1_000_000),
    )
    asyncio.__dict__.update(sleep_ms=lambda ms: asyncio.sleep(ms / 1000))
    memory = joined("memory")
    # CPython has no capped heap, so all of it counts as free.
    memory.gc = types.SimpleNamespace(
        collect=gc.collect, mem_free=lambda: heap, mem_alloc=lambda: 0
    )
    gc.__dict__.update(mem_free=memory.mem_free, mem_alloc=memory.gc.mem_alloc)
    link.known[0] = memory.collect, None
    modules["esp32"].idf_heap_info = memory.idf_heap_info
    link.known[-1] = link.call(link.board, "watchdog")
    modules["machine"].WDT = link.WDT
    modules["neopixel"].NeoPixel = joined("neopixel").NeoPixel
    os.__dict__.update(uname=uname)
    sys.__dict__.update(
        print_exception=lambda error, file=None: traceback.print_exception(error, file=file)
    )
    os.__dict__.update(dupterm=joined("terminal").dupterm)
    vars(sys.implementation).update(_machine=implementation._machine)


def main() -> None:
    pipe, bell, heap = map(int, sys.argv[1:])
    connect(pipe, bell)
    add_micropython(heap)
    sockets.install()
    # The board's copy of the library is the one to run.
    sys.modules.pop("chipmcp", None)
    try:
        link.kbd_intr(3)
        for name in "boot.py", "main.py":
            runpy.run_path(name, run_name="__main__")
    except SystemExit:
        link.call(link.board, "soft_reset", (0,))
    except KeyboardInterrupt:
        pass


main()
