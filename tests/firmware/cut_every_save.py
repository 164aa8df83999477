"""Runs on MicroPython: cuts the power at each flash operation of many saves, on littlefs."""

import vfs

from firmware import builtin
from firmware.builtin.state_file import chore, restore

BLOCK = 4096


class Flash:
    def __init__(self):
        self.data = bytearray(8 * BLOCK)
        self.until_cut = None  # operations; the last is torn and later ones do nothing
        self.erases = 0

    def readblocks(self, block, buffer, offset=0):
        start = block * BLOCK + offset
        buffer[:] = self.data[start : start + len(buffer)]

    def writeblocks(self, block, buffer, offset=0):
        length = len(buffer)
        if self.until_cut is not None:
            self.until_cut -= 1
            if self.until_cut < 0:
                return -5
            if self.until_cut == 0:
                length //= 2
        start = block * BLOCK + offset
        self.data[start : start + length] = buffer[:length]
        return 0

    def ioctl(self, operation, block):
        if operation == 6:
            self.erases += 1
            return self.writeblocks(block, b"\xff" * BLOCK)
        return {4: len(self.data) // BLOCK, 5: BLOCK}.get(operation, 0)


def power_on(until_cut):
    vfs.umount("/flash")
    flash.until_cut = until_cut
    vfs.mount(vfs.VfsLfs2(flash), "/flash")
    restore("/flash/state.json")
    return builtin.state


flash = Flash()
vfs.VfsLfs2.mkfs(flash)
vfs.mount(vfs.VfsLfs2(flash), "/flash")
cuts = 0
for volume in range(101):  # enough saves to fill littlefs's log, so that its compaction is cut too
    image, old = bytes(flash.data), power_on(None)
    new = dict(old, volume=volume, brightness=100 - volume)
    for until_cut in range(1, 1000):
        flash.data[:] = image
        power_on(until_cut).update(new)
        builtin.save_by = 1
        chore()
        finished = flash.until_cut > 0
        found = power_on(None)
        assert found == new or (found == old and builtin.save_by), (volume, until_cut, found)
        if finished:
            break
        cuts += 1
    assert found == new
print("survived", cuts, flash.erases)
