# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Reads or fills a littlefs image while the board is off: `IMAGE get|put|format FOLDER`."""

import os
import sys

import vfs


class Memory:
    def __init__(self, data: bytearray) -> None:
        self.data = memoryview(data)

    def readblocks(self, block: int, buffer: bytearray, offset: int) -> None:
        start = block * 4096 + offset
        buffer[:] = self.data[start : start + len(buffer)]

    def writeblocks(self, block: int, buffer: bytes, offset: int) -> None:
        start = block * 4096 + offset
        self.data[start : start + len(buffer)] = buffer

    def ioctl(self, request: int, block: int) -> int:
        if request == 6:
            self.writeblocks(block, b"\xff" * 4096, 0)
        return {4: len(self.data) // 4096, 5: 4096}.get(request, 0)


def remove(path: str) -> None:
    if os.stat(path)[0] & 0x4000:
        for name in os.listdir(path):
            remove(path + "/" + name)
        os.rmdir(path)
    else:
        os.remove(path)


def copy(source: str, target: str) -> None:
    """Replace, whole, each entry of `target` that `source` has too."""
    for name in os.listdir(source):
        old, new = source + "/" + name, target + "/" + name
        if name in os.listdir(target):
            remove(new)
        if os.stat(old)[0] & 0x4000:
            os.mkdir(new)
            copy(old, new)
        else:
            with open(old, "rb") as reader, open(new, "wb") as writer:
                writer.write(reader.read())


def main(image: str, verb: str, folder: str) -> None:
    with open(image, "rb") as file:
        memory = Memory(bytearray(file.read()))
    if verb == "format":
        vfs.VfsLfs2.mkfs(memory)
    host = vfs.VfsPosix(folder)
    with open(image, "r+b") as file:
        vfs.umount("/")
        vfs.mount(host, "/host")
        vfs.mount(vfs.VfsLfs2(memory), "/flash")
        if verb == "get":
            copy("/flash", "/host")
        else:
            copy("/host", "/flash")
            file.write(memory.data)


main(*sys.argv[1:])
