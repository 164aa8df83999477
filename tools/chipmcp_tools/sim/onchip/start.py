# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Makes the unix port look like a chip, then leaves the heap.

Names never leave it, and a short str is a name, so C's names are spelt as bytes.
"""

import gc
import os
import struct
import sys
import time

import ffi
import micropython
import uctypes
import vfs
from freeze import collector_mutex, copy, frozen_module, move_interned, move_tables, named_method

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

libc = ffi.open(None)


def function(value: bytes) -> "Any":
    """A C function, from its result's type, its name and its arguments' types."""
    return libc.func(*value.decode().split())


def connect(link: "Any") -> None:
    link.libc = function(b"i sigsetmask i"), function(b"i pthread_kill pi")
    function(b"p signal ip")(28, libc.addr(b"getpid"))  # any harmless function will do
    function(b"i siginterrupt ii")(28, 1)
    mutex = function(b"i pthread_mutex_lock p"), function(b"i pthread_mutex_unlock p")
    link.collector = mutex + (collector_mutex(),)
    link.schedule = micropython.schedule
    link.pipe = open(int(sys.argv.pop()), "r+b")


def patch(link: "Any") -> None:
    """Make the allocator report its failures. See ../overflows.py."""
    if not link.call(link.board, "can_watch_heap"):
        return
    keep_signals_off_the_stack()
    entry = function(b"l getauxval l")(9)  # AT_ENTRY
    page = function(b"l mmap pliiil")(None, 4096, 3, 0x62, -1, 0)  # private, in the first 2 GB
    for address, code in link.call(link.board, "heap_patches", (entry, page)):
        if function(b"i mprotect lli")(address & -4096, address % 4096 + len(code), 7):
            link.call(link.board, "cannot_watch_heap")
            return
        uctypes.bytearray_at(address, len(code))[:] = code


def keep_signals_off_the_stack() -> None:
    """A signal saves old registers there, and the collector would keep what they point to."""
    stack = struct.pack(b"PPP", function(b"p malloc l")(65536), 0, 65536)
    function(b"i sigaltstack pp")(stack, None)
    action = bytearray(152)  # Linux's struct sigaction, on x86-64
    function(b"i sigaction ipp")(28, None, action)
    action[139] |= 8  # SA_ONSTACK
    function(b"i sigaction ipp")(28, action, None)


def intern(name: str) -> str:
    hasattr(os, name)  # makes it a name, which decode() then prefers to a string object
    return name.encode().decode()


def replace(link: "Any", module: "Any", **kwargs: "Any") -> None:
    """Change a few names of a built-in module."""
    proxy = sys.modules[module.__name__] = object.__new__(link.Proxy)
    proxy.module = module
    for name in kwargs:
        setattr(proxy, name, kwargs[name])


def replace_time(link: "Any", value: int) -> None:
    """Give `time` the chip's clocks, with ticks that wrap in `value` ms."""
    __import__("asyncio")  # first, since it has to keep the port's own ticks
    link.offset = -time.ticks_ms() - value
    link.clock = link.board.clock
    link.call(link.clock, "listen", (link.start_leaping,))
    names = "ticks_ms", "ticks_us", "ticks_diff", "ticks_add", "gmtime", "mktime"
    functions = {name: getattr(link, name) for name in names}
    frozen_module(time, time=link.seconds, localtime=link.gmtime, **functions)


def main(rom: object) -> tuple:
    """Return what boots the board, its first arguments, and what must stay in the heap."""
    import link

    for name in list(link.__dict__):  # pyright: ignore[reportArgumentType]
        setattr(link, name, copy(getattr(link, name)))
    link.board = object.__new__(link.Proxy)
    bell = open(int(sys.argv.pop()), "rb")
    connect(link)
    for number, kind, names in link.call(link.board, "classes"):
        for name in names:
            setattr(kind, name, named_method(link.method, intern(name)))
        link.known[number] = copy(kind)
    modules, path, is_image, wrap_in_ms, uname, implementation = link.call(link.board, "start")
    replace_time(link, wrap_in_ms or 0)
    root = vfs.VfsLfs2(__import__("littlefs").Image(path)) if is_image else vfs.VfsPosix(path)
    vfs.umount("/.rom")
    vfs.umount("/")
    vfs.mount(root, "/")
    os.chdir("/")
    sys.path[:] = ["", ".frozen", "/lib"]

    for name in list(sys.modules):  # the names are free for the user's own modules
        if name != "time" and "asyncio" not in name:
            del sys.modules[name]
    for name in modules:
        sys.modules[intern(name)] = modules[name]
    modules["socket"].socket = link.socket
    link.known[-1] = link.call(link.board, "watchdog")
    modules["machine"].WDT = link.WDT
    modules["neopixel"].NeoPixel = link.NeoPixel
    modules["esp32"].idf_heap_info = link.idf_heap_info
    sys.modules["usocket"] = modules["socket"]
    replace(link, os, uname=uname, dupterm=link.dupterm)
    replace(link, sys, platform="esp32", implementation=implementation)
    frozen_module(micropython, schedule=link.push, kbd_intr=link.kbd_intr)
    frozen_module(gc, mem_free=link.mem_free)
    link.known[0] = link.collect, None
    gc.threshold(-1)
    gc.collect()  # so that none can fall amid these moves
    held = move_tables(link, int(sys.argv.pop())), move_interned()
    patch(link)
    gc.collect()
    globals().clear()  # in case a stale word of the C stack points here
    return link.start, link, rom, bell, held
