"""Files of timed records, which are added at the end and read from the end.

A record is a mark that gives the format's version, a CRC, a time and a payload. littlefs makes each
append whole or not at all. A record that is damaged all the same costs only itself, since the next
mark is found. A full file becomes NAME.old, in place of the one before.

A board with no clock carries on from its latest record. If the clock comes later in that boot, a
correction is added, which moves the records since the boot to their true times as they are read.
"""

import os
import struct
from binascii import crc32

from firmware import clock, history, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterable, Iterator
    from typing import Any

    Record = tuple[int, bytes]

PAGEABLE = True

_NAMES = ("actions", "alerts", "readings0", "readings1", "readings2")
_MARK = b"\nchipmcp1 "
_HEAD = 18  # bytes of a record's mark, CRC and time
_WINDOW = 400
_LONGEST = 1600


def now() -> int:
    """The time to give a record."""
    date, origin = clock.now(), history.origin
    if date and origin:
        history.origin = 0
        for name in _NAMES:
            if newest(name)[0] >= origin:
                append(name, [(0, struct.pack("<Ii", origin, date - origin - system.uptime))])
    elif not (date or origin):
        latest = max([newest(name)[0] for name in _NAMES])
        origin = history.origin = (latest // 300 + 2) * 300  # so that the outage shows as a gap
    return date or origin + system.uptime


def append(name: str, records: "Iterable[tuple[int, bytes | bytearray]]") -> int:
    """Return the file's size, or 0 if the records are lost."""
    try:
        with open(history.folder + name, "ab") as file:
            for when, payload in records:
                check = crc32(payload, crc32(struct.pack("<I", when)))
                file.write(_MARK + struct.pack("<II", check, when))
                file.write(payload)
            return file.tell()
    except OSError as error:
        say("could not save to history/%s: %r" % (name, error))
        return 0


def retire(name: str) -> None:
    try:
        os.rename(history.folder + name, history.folder + name + ".old")
    except OSError as error:
        say("could not renew history/%s: %r" % (name, error))


def newest(name: str) -> "Record":
    with Records(name) as records:
        for record in records:
            return record
    return 0, b""


class Records:
    """`with` gives a journal's records, newest first, and closes the file however many are read."""

    def __init__(self, name: str) -> None:
        self.records = _read(history.folder + name)

    def __enter__(self) -> "Iterable[Record]":
        return self.records

    def __exit__(self, *error: object) -> None:
        self.records.close()


def _read(path: str) -> "Generator[Record, None, None]":
    origin = shift = 0
    window = bytearray(max(_WINDOW, 20 * len(history.owners) + 40))  # so that readings fit
    for ending in "", ".old":
        try:
            with open(path + ending, "rb") as file:
                for when, payload in _backwards(file, window):
                    if when:
                        shift = shift if when >= origin else 0
                        yield when + shift, payload
                    else:
                        origin, shift = struct.unpack_from("<Ii", payload)
        except OSError:
            pass  # there is no such file yet, or the rest of it cannot be read


def _backwards(file: "Any", window: bytearray) -> "Iterator[Record]":
    """The sound records. They all pass through the one window, since large gaps are scarce."""
    end = file.seek(0, 2)
    while end >= _HEAD:
        start = file.seek(max(end - len(window), 0))
        view, size = memoryview(window), end - start
        file.readinto(window)
        while (at := window.rfind(_MARK, 0, size)) >= 0:
            if size - at >= _HEAD + 8:
                check, when = struct.unpack_from("<II", window, at + len(_MARK))
                if check == crc32(view[at + _HEAD - 4 : size]):
                    yield when, bytes(view[at + _HEAD : size])
            size = at
        if size < end - start:
            end = start + size
        elif start and len(window) < _LONGEST:
            window = bytearray(min(len(window) + _WINDOW, _LONGEST))
        else:  # no record is this long, so it is damage. A mark may lie across the window's edge
            end = start and start + len(_MARK) - 1
