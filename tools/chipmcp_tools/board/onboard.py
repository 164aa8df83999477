"""Sent to the board's REPL for the length of a deploy. Runs on MicroPython."""

import hashlib
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

block = memoryview(bytearray(512))


def describe() -> tuple:
    system = sys.implementation
    return getattr(system, "_machine", ""), getattr(system, "_mpy", 0), system.version[:3]


def kind(path: str) -> "str | None":
    try:
        return "folder" if os.stat(path)[0] & 0x4000 else "file"
    except OSError:
        return None


def pour(path: str, write: "Callable") -> None:
    with open(path, "rb") as file:
        while count := file.readinto(block):
            write(block[:count])


def survey(folder: str) -> None:
    """Print each file's digest as it is known, so that the line is never silent for long."""
    for name in os.listdir(folder) if kind(folder) else ():
        path = folder + "/" + name
        if kind(path) == "folder":
            survey(path)
        else:
            digest = hashlib.sha256()
            pour(path, digest.update)
            print(digest.digest().hex(), path)


def make_parents(path: str) -> None:
    parent = path.rpartition("/")[0]
    if parent and not kind(parent):
        make_parents(parent)
        os.mkdir(parent)


def copy(source: str, target: str) -> None:
    make_parents(target)
    with open(target, "wb") as file:
        pour(source, file.write)


def prune(folder: str) -> None:
    """Remove the empty folders below `folder`: an import would prefer one to a module."""
    for name in os.listdir(folder):
        path = folder + "/" + name
        if kind(path) == "folder":
            prune(path)
            if not os.listdir(path):
                os.rmdir(path)
