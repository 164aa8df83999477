# pyright: reportMissingImports=false
"""Mounts the rest of this folder as a ROM outside the heap, where its code runs in place."""

import os
import sys

import ffi
import uctypes
import vfs


def main() -> object:
    path = sys.path[-1] + "/rom"
    size = os.stat(path)[6]
    memory = uctypes.bytearray_at(ffi.open(None).func("p", "malloc", "l")(size), size)
    with open(path, "rb") as file:
        file.readinto(memory)
    rom = vfs.VfsRom(memory)
    vfs.mount(rom, "/.rom")
    sys.path[:] = ["/.rom", ".frozen"]

    overlay = __import__("setup").overlay
    overlay.rom = rom
    vfs.umount("/.rom")
    sys.path[:] = ["", ".frozen", "/lib"]
    del sys.modules["setup"], sys.modules["start"]
    return overlay
