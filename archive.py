"""Mounts the release's modules, so that importing one looks up no path on flash.

littlefs takes about a thousand reads to find a file in a full folder. So the modules are in one
file, which stays open, and this module is the read-only file system that `import` sees them in.
The file starts with an index of hashed paths; chipmcp_tools/release/archive.py writes it.
"""

import sys

folder = "/%s/" % sys.path[0]  # boot.py put it there. It has the release's other files.
root = "/"  # has what outlasts a deploy
sys.path[:] = [".frozen"]  # until the end of this file, no import searches the flash

import _thread
import hashlib
import io
import os
import struct

import vfs
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MOUNT_POINT = const("/_")  # short, since the path of every imported file stays in the heap
_REPLACEABLE = const(
    "array binascii collections cryptolib errno hashlib heapq io json machine os platform random "
    "re select socket struct time"
)
_FOLDER = const(0x4000)
_FILE = const(0x8000)
_ALIAS = const("/_.mpy")
_ALIAS_MISSES = const(("/_", "/_.py"))  # which `import` tries first
_RECORD = const(10)  # bytes
_ENOENT = const(2)
_GET_BUFFER_SIZE = const(11)

_file = io.open(folder + "modules.bin", "rb")  # noqa: UP020
# Of the index, only the first two bytes of each record stay in the heap.
_keys = b""
for _ in range(int.from_bytes(_file.read(2), "little") // _RECORD):
    _keys += _file.read(_RECORD)[:2]
_lock = _thread.allocate_lock()
_meant = 0, 0, 0  # the member that the alias stands for


class _Member(io.IOBase):
    """Reads a member straight into the importer's small buffer."""

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end

    def readinto(self, buffer: bytearray) -> int:
        size = min(len(buffer), self.end - self.start)
        # Timer callbacks run only at jumps. There is none in here, so they cannot deadlock.
        with _lock:
            _file.seek(self.start)
            size = _file.readinto(buffer, size)
        self.start += size
        return size

    def ioctl(self, request: int, value: int) -> int:
        return 240 if request == _GET_BUFFER_SIZE else 0


def _find(path: str) -> "tuple[int, int, int]":
    """A member's type, start and end."""
    if path == _ALIAS:
        return _meant
    if path in _ALIAS_MISSES:
        raise OSError(_ENOENT)
    key, records = hashlib.sha256(path.rstrip("/").encode()).digest()[:5], bytearray(2 * _RECORD)
    at = -1
    while (at := _keys.find(key[:2], at + 1)) >= 0:
        start = 2 + at // 2 * _RECORD
        _Member(start, start + len(records)).readinto(records)
        found, is_folder, start, _, _, end = struct.unpack("<5sBI5sBI", records)
        if found == key:
            return _FOLDER if is_folder else _FILE, start, end
    raise OSError(_ENOENT)


def mount(readonly: bool, mkfs: bool) -> None:
    pass


def stat(path: str) -> "tuple[int, ...]":
    mode, start, end = _find(path)
    return mode, 0, 0, 0, 0, 0, end - start, 0, 0, 0


def open(path: str, mode: str) -> _Member:
    _, start, end = _find(path)
    return _Member(start, end)


def ilistdir(path: str) -> "Iterator[tuple[str, int, int]]":
    """A folder is a member that holds its entries' names."""
    _, start, end = _find(path)
    names = bytearray(end - start)
    _Member(start, end).readinto(names)
    for name in names.decode().split("/"):
        yield name, _find(path.rstrip("/") + "/" + name)[0], 0


def page_in(name: str) -> None:
    """Import a module under one alias, since its own path would stay in the heap for good."""
    global _meant
    try:
        member = _find("/%s.mpy" % name.replace(".", "/"))
    except OSError:
        member = None
    if "_" in sys.modules or not member:  # the alias is in use, or it is a package
        __import__(name)
        return
    _meant = member
    module = sys.modules[name] = __import__("_")
    module.__name__ = name
    del sys.modules["_"]


def _remember_built_ins() -> None:
    """A library may replace a built-in module, so each import searches the flash. Look once."""
    files = os.listdir(_MOUNT_POINT)
    try:
        files += os.listdir("/lib")
    except OSError:
        pass  # no library is installed
    for name in _REPLACEABLE.split():
        if not (name in files or name + ".py" in files or name + ".mpy" in files):
            sys.modules[name] = __import__(name)


vfs.mount(sys.modules[__name__], _MOUNT_POINT)
_remember_built_ins()
del _remember_built_ins
sys.path[:] = [_MOUNT_POINT, ".frozen", "", "/lib"]
