# pyright: reportMissingImports=false
"""Mounts the rest of this folder as a ROM outside the heap, where its code runs in place."""

import os
import sys

import ffi
import uctypes
import vfs

_size = os.stat(sys.argv[3])[6]
_memory = uctypes.bytearray_at(ffi.open(None).func("p", "malloc", "l")(_size), _size)
with open(sys.argv[3], "rb") as _file:
    _file.readinto(_memory)
_rom = vfs.VfsRom(_memory)
vfs.mount(_rom, "/.rom")
sys.path[:] = ["/.rom", ".frozen"]

overlay = __import__("setup").overlay
overlay.rom = _rom
vfs.umount("/.rom")
sys.path[:] = ["", ".frozen", "/lib"]
del sys.modules["setup"]
