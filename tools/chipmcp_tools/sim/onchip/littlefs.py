# pyright: reportMissingImports=false
"""littlefs on an image file. The simulator does the writing, so that it can cut the power."""

import link
import vfs


class _Image:
    def __init__(self, path: str) -> None:
        self.file = open(path, "rb")

    def readblocks(self, block: int, buffer: bytearray, offset: int) -> None:
        self.file.seek(block * 4096 + offset)
        self.file.readinto(buffer)

    def writeblocks(self, block: int, buffer: bytearray, offset: int) -> None:
        link.call(link.board, "program", (block, offset, buffer))

    def ioctl(self, request: int, block: int) -> int:
        if request == 4:
            return self.file.seek(0, 2) // 4096
        if request == 5:
            return 4096
        if request == 6:
            link.call(link.board, "erase", (block,))
        return 0


def load(path: str) -> object:
    return vfs.VfsLfs2(_Image(path))
