# pyright: reportMissingImports=false
"""littlefs on an image file. The simulator does the writing, so that it can cut the power."""

import link


class Image:
    def __init__(self, path: str) -> None:
        self.file = open(path, "rb")

    def readblocks(self, index: int, buffer: bytearray, start: int) -> None:
        self.file.seek(index * 4096 + start)
        self.file.readinto(buffer)

    def writeblocks(self, index: int, buffer: bytearray, start: int) -> None:
        link.call(link.board, "writeblocks", (index, start, buffer))

    def ioctl(self, key: int, index: int) -> int:
        if key == 4:
            return self.file.seek(0, 2) // 4096
        if key == 5:
            return 4096
        if key == 6:
            link.call(link.board, "clear", (index,))
        return 0
