# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Makes the unix port look like a chip. Imported once, then dropped from the heap."""

import _thread
import os
import sys

import ffi
import link
import micropython
import overlay
import vfs

_c = ffi.open(None)
link.libc = (
    _c.func("i", "sighold", "i"),
    _c.func("i", "sigrelse", "i"),
    _c.func("i", "pthread_kill", "pi"),
    _c.func("v", "_exit", "i"),
)
_c.func("p", "signal", "ip")(28, _c.addr("getpid"))  # any harmless function will do
_c.func("i", "siginterrupt", "ii")(28, 1)
link.schedule = micropython.schedule
link.pipe = open(int(sys.argv[1]), "r+b")
_thread.start_new_thread(link.watch, (open(int(sys.argv[2]), "rb"), overlay.wake))

_modules, _flash, _ticks, _uname, _implementation = link.call(link.board, "setup")
if _ticks:
    import ticks

    ticks.start(_ticks)
import sockets  # noqa: E402

link.board.count = sockets.count
if _flash:
    import littlefs

    _root = littlefs.load(_flash)
else:
    _root = vfs.VfsPosix(os.getcwd())
vfs.umount("/")
vfs.mount(_root, "/")
os.chdir("/")

for _name in "link", "overlay", "sockets", "littlefs", "ticks":
    sys.modules.pop(_name, None)  # the names are free for the user's own modules
sys.modules.update(
    _modules,
    socket=sockets,
    usocket=sockets,
    os=overlay.Overlay(os, uname=_uname),
    sys=overlay.Overlay(sys, platform="esp32", implementation=_implementation),
    micropython=overlay.Overlay(micropython, schedule=overlay.schedule, kbd_intr=overlay.kbd_intr),
)
