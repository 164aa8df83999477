"""An app that puts the history on a littlefs like a chip's, and counts the erases."""

import asyncio
import os

import vfs

from firmware import action_log, history

BLOCK, BLOCKS = 4096, 512
TAKEN = 600_000  # by two releases and the user's files


class Flash:
    def __init__(self) -> None:
        self.data = memoryview(bytearray(BLOCK * BLOCKS))
        self.erases = [0] * BLOCKS

    def readblocks(self, block: int, buffer: bytearray, offset: int) -> None:
        start = block * BLOCK + offset
        buffer[:] = self.data[start : start + len(buffer)]

    def writeblocks(self, block: int, buffer: bytearray, offset: int) -> None:
        start = block * BLOCK + offset
        self.data[start : start + len(buffer)] = buffer

    def ioctl(self, request: int, block: int) -> int:
        if request == 6:
            self.erases[block] += 1
            self.writeblocks(block, bytearray(b"\xff" * BLOCK), 0)
        return {4: BLOCKS, 5: BLOCK}.get(request, 0)


async def act() -> None:
    """So that each save has an action to write too."""
    while True:
        action_log.record("routine water", "switch_4 on=True seconds=20")
        await asyncio.sleep(240)


def setup(server: object) -> None:
    flash, usual = Flash(), history.folder
    vfs.VfsLfs2.mkfs(flash)
    vfs.mount(vfs.VfsLfs2(flash), "/counted")
    with open("/counted/releases", "wb") as file:
        file.write(bytes(TAKEN))
    os.mkdir("/counted/history")
    history.folder, flash.erases = "/counted/history/", [0] * BLOCKS
    asyncio.create_task(act())

    @server.tool("Copy the history to where the firmware keeps it, and give the counts.")
    def wear() -> dict:
        size = 0
        for name in os.listdir(history.folder):
            with open(history.folder + name, "rb") as source, open(usual + name, "wb") as copy:
                size += copy.write(source.read())
        return {"erases": flash.erases, "size": size}
