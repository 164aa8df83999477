"""All that a deploy asks of a board's flash, by either link. No call takes long.

Over the network, the receiver makes these calls. By cable, this file is sent to the REPL, so it
imports nothing of ours.
"""

import gc
import hashlib
import os
import sys

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PAGEABLE = True


class Files:
    file: "Any" = None  # the one that is being written

    def info(self) -> "list[Any]":
        """The board's name, .mpy format, version and id, and whether it has PSRAM."""
        about = sys.implementation
        return [
            getattr(about, "_machine", ""),
            getattr(about, "_mpy", 0),
            about.version[:3],
            machine.unique_id().hex(),
            gc.mem_free() > 1_000_000,  # no chip has a megabyte of its own
        ]

    def stat(self, path: str) -> "int | None":
        """A file's size, -1 for a folder, or None."""
        try:
            facts = os.stat(path)
        except OSError:
            return None
        return -1 if facts[0] & 0x4000 else facts[6]

    def listdir(self, path: str) -> "list[str]":
        return os.listdir(path)

    def mkdir(self, path: str) -> None:
        os.mkdir(path)

    def rmdir(self, path: str) -> None:
        os.rmdir(path)

    def remove(self, path: str) -> None:
        os.remove(path)

    def rename(self, path: str, new_path: str) -> None:
        os.rename(path, new_path)

    def read(self, path: str, start: int, end: int) -> str:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(end - start).hex()

    def digest(self, path: str, bounds: "list[int]") -> "list[str]":
        """The SHA-256 of each stretch of the file between two bounds."""
        digests = []
        with open(path, "rb") as file:
            for start, end in zip(bounds, bounds[1:]):
                digest = hashlib.sha256()
                _pour(file, start, end, digest.update)
                digests.append(digest.digest().hex())
        return digests

    def open(self, path: str, mode: str) -> None:
        self.close()
        self.file = open(path, mode)

    def write(self, data: bytes) -> None:
        self.file.write(data)

    def copy(self, path: str, start: int, end: int) -> None:
        """Write a stretch of another file."""
        with open(path, "rb") as file:
            _pour(file, start, end, self.file.write)

    def flush(self) -> None:
        self.file.flush()

    def close(self) -> None:
        file, self.file = self.file, None
        if file:
            file.close()


def _pour(file: "Any", start: int, end: int, write: "Callable[[Any], object]") -> None:
    block = memoryview(bytearray(512))
    file.seek(start)
    while count := file.readinto(block[: end - start]):
        write(block[:count])
        start += count
