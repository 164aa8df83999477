# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Makes the unix port look like a chip. Imported once, then dropped from the heap."""

import _thread
import os
import sys

import ffi
import link
import micropython
import overlay
import sockets
import vfs


def connect() -> None:
    libc = ffi.open(None)
    link.libc = (
        libc.func("i", "sighold", "i"),
        libc.func("i", "sigrelse", "i"),
        libc.func("i", "pthread_kill", "pi"),
        libc.func("v", "_exit", "i"),
    )
    libc.func("p", "signal", "ip")(28, libc.addr("getpid"))  # any harmless function will do
    libc.func("i", "siginterrupt", "ii")(28, 1)
    link.schedule = micropython.schedule
    link.pipe = open(int(sys.argv[1]), "r+b")
    link.known[0] = link.collect, sockets.count
    bell = open(int(sys.argv[2]), "rb")
    _thread.start_new_thread(link.wait, (bell, micropython.schedule))


def mount(path: "str | None") -> None:
    root = __import__("littlefs").load(path) if path else vfs.VfsPosix(os.getcwd())
    vfs.umount("/")
    vfs.mount(root, "/")
    os.chdir("/")


def main() -> None:
    connect()
    modules, image, wrap_in_ms, uname, implementation = link.call(link.board, "setup")
    if wrap_in_ms:
        __import__("ticks").start(wrap_in_ms)
    mount(image)
    for name in "link", "overlay", "sockets", "littlefs", "ticks":
        sys.modules.pop(name, None)  # the names are free for the user's own modules
    sys.modules.update(
        modules,
        socket=sockets,
        usocket=sockets,
        os=overlay.Overlay(os, uname=uname),
        sys=overlay.Overlay(sys, platform="esp32", implementation=implementation),
        micropython=overlay.Overlay(
            micropython, schedule=overlay.schedule, kbd_intr=overlay.kbd_intr
        ),
    )


main()
