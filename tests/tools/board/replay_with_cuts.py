"""Runs on MicroPython: replays a deploy's commands on littlefs, with a power cut at every write.

Each cut tears the write in half on a snapshot of the flash. The snapshot is then booted, and a
line is printed for what it would run: its start scripts, its release and every other file. A boot
that would be a trial gets a line for the release on trial, and then one for the boot after it.
"""

import hashlib
import json
import os
import sys

import vfs

BLOCK = 4096


class Flash:
    def __init__(self, count, blocks=None):
        self.count, self.blocks, self.watched = count, blocks or {}, False

    def readblocks(self, number, buffer, offset=0):
        block = self.blocks.get(number, ERASED)
        buffer[:] = memoryview(block)[offset : offset + len(buffer)]

    def writeblocks(self, number, data, offset=0):
        block, data = self.blocks.get(number, ERASED), bytes(data)
        for part in (data[: len(data) // 2], data):
            self.blocks[number] = block[:offset] + part + block[offset + len(part) :]
            if self.watched and part is not data:
                boot(Flash(self.count, dict(self.blocks)))

    def ioctl(self, operation, argument):
        if operation == 6:
            self.blocks[argument] = ERASED
        return {4: self.count, 5: BLOCK}.get(operation, 0)


ERASED = b"\xff" * BLOCK


def read(path):
    with open(path, "rb") as file:
        return file.read()


def walk(folder):
    for name, kind, *_ in os.ilistdir(folder):
        path = folder + "/" + name if folder else name
        if kind != 0x4000:
            yield path
        elif folder or name not in ("a", "b") or name == slot():
            yield from walk(path)


def slot():
    return read("slot").decode() if "slot" in os.listdir() else None


def digests(paths):
    return {path: hashlib.sha256(read(path)).digest().hex() for path in paths}


class Absent:
    """Stands for the modules that the start scripts import."""

    def __init__(self):
        self.system = self
        self.WDT = self.run = lambda **_: None


def boot(flash):
    vfs.mount(vfs.VfsLfs2(flash, readsize=512), "/snapshot")
    os.chdir("/snapshot")
    path = list(sys.path)
    exec(read("boot.py"), {})
    if b"system.trial" in read("main.py"):
        exec(read("main.py"), {})
        print(json.dumps(digests(walk(sys.path[0]))))
    sys.path[:] = path
    kept = [path for path in walk("") if path[0] != "." and not path.endswith(".old")]
    print(json.dumps(digests(kept)))
    os.chdir("/")
    vfs.umount("/snapshot")


def make_parents(path):
    parent = path.rpartition("/")[0]
    if parent:
        make_parents(parent)
        above, _, name = parent.rpartition("/")
        if name not in os.listdir(above):
            os.mkdir(parent)


def main():
    job = json.loads(read(sys.argv[1]))
    for name in ("machine", "archive", "firmware", "firmware.supervisor"):
        sys.modules[name] = Absent()
    scope = {}
    exec(read(job["files"]), scope)
    files, flash = scope["Files"](), Flash(512)
    vfs.VfsLfs2.mkfs(flash)
    vfs.umount("/")
    vfs.mount(vfs.VfsLfs2(flash), "/")
    os.chdir("/")
    for path, content in job["before"].items():
        make_parents(path)
        with open(path, "wb") as file:
            file.write(bytes.fromhex(content))
    flash.watched = True
    for name, *arguments in job["calls"]:
        if name == "write":
            arguments = [bytes.fromhex(arguments[0])]
        getattr(files, name)(*arguments)
    boot(Flash(flash.count, dict(flash.blocks)))


main()
