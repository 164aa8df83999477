"""Sent to the board's REPL for the length of a deploy. Runs on MicroPython.

The computer gives up on a board that stays silent for minutes, so long jobs print as they go.
"""

import binascii
import gc
import hashlib
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

FOLDER = 0x4000
block = memoryview(bytearray(512))


def describe() -> tuple:
    system = sys.implementation
    return getattr(system, "_machine", ""), getattr(system, "_mpy", 0), system.version[:3]


def has_psram() -> bool:
    """No chip has a megabyte of its own."""
    return gc.mem_free() > 1_000_000  # pyright: ignore[reportAttributeAccessIssue]


def unique_id() -> str:
    import machine  # pyright: ignore[reportMissingImports]

    return machine.unique_id().hex()


def kind(path: str) -> "str | None":
    try:
        return "folder" if os.stat(path)[0] & FOLDER else "file"
    except OSError:
        return None


def pour(file: "BinaryIO", start: int, end: int, write: "Callable") -> None:
    file.seek(start)
    while count := file.readinto(block[: end - start]):  # pyright: ignore[reportAttributeAccessIssue]
        write(block[:count])
        start += count


def sizes(folder: str) -> "dict[str, int]":
    """Of the files that are directly in `folder`."""
    entries = os.ilistdir(folder) if kind(folder) else ()  # pyright: ignore[reportAttributeAccessIssue]
    return {
        entry[0]: os.stat(folder + "/" + entry[0])[6] for entry in entries if entry[1] != FOLDER
    }


def show(path: str, start: int, end: int) -> None:
    with open(path, "rb") as file:
        pour(file, start, end, lambda part: print(bytes(part).hex()))


def show_digests(path: str, bounds: "list[int]") -> None:
    """One for each stretch of the file between two bounds."""
    with open(path, "rb") as file:
        for start, end in zip(bounds, bounds[1:]):
            digest = hashlib.sha256()
            pour(file, start, end, digest.update)
            print(digest.digest().hex())


def add_sent(target: "BinaryIO", text: bytes) -> None:
    target.write(binascii.a2b_base64(text))


def add_held(target: "BinaryIO", path: str, start: int, end: int) -> None:
    with open(path, "rb") as file:
        pour(file, start, end, target.write)


def remove(path: str) -> None:
    """A file, or a folder with all that is in it."""
    if kind(path) != "folder":
        os.remove(path)
        return
    entries = []
    for entry in os.ilistdir(path):  # pyright: ignore[reportAttributeAccessIssue]
        print()
        entries.append(entry)
    for name, mode, *_ in entries:
        print()
        remove_entry = remove if mode == FOLDER else os.remove  # which saves a look-up
        remove_entry(path + "/" + name)
    os.rmdir(path)
