"""The routines' files. Each has its format on the first line, and then a line of JSON for each.

The release's routines.jsonl has those of device.toml, and the board's has those of clients. A line
has `name` and `keys`, with `plan` from the computer or `confirmed` from the user. The board's
routines.state has each one's record. A rename replaces a file, so a power cut leaves it whole.
"""

import errno
import json
import os

import archive
from chipmcp import McpError
from chipmcp.base.codec import decode
from firmware import routines, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from chipmcp.hints import Json
    from firmware.routines.watch import Routine

PAGEABLE = True

_FORMAT = 1
_RECORD = "name key paused state end start cooled time result"
_LAZY_SECONDS = 600


def _path(is_own: bool) -> str:
    return (archive.folder if is_own else archive.root) + "routines.jsonl"


def _lines(path: str) -> "Iterator[bytes]":
    """Raises ValueError for a file that this firmware must leave alone."""
    try:
        file = open(path, "rb")  # as text, one bad byte would cost all lines
    except OSError as error:
        if error.errno != errno.ENOENT:
            raise
        return
    with file:
        if _decoded(file.readline()).get("format") != _FORMAT:
            raise ValueError(path + " is damaged, or from a newer firmware")
        yield from file


def _decoded(line: bytes, is_strict: bool = False) -> "Json":
    """Empty for a damaged line. MicroPython's `json` makes something of most, unless checked."""
    try:
        value = decode(line, 8) if is_strict else json.loads(line)
    except (ValueError, TypeError, McpError):
        return {}
    return value if isinstance(value, dict) else {}


def _write(path: str, lines: "Iterable[bytes]") -> None:
    with open(path + ".new", "wb") as file:
        file.write(b'{"format":%d}\n' % _FORMAT)
        for line in lines:
            file.write(line.strip() + b"\n")
    os.rename(path + ".new", path)


def read(is_own: bool, is_strict: bool = False) -> "Iterator[Json]":
    """Each line that has a routine. `is_own` picks those of device.toml."""
    names = []
    for line in _lines(_path(is_own)):
        entry = _decoded(line, is_strict)
        if isinstance(entry.get("name"), str) and isinstance(entry.get("keys"), dict):
            if entry["name"] not in names:  # or it would act with the other one's keys
                names.append(entry["name"])
                yield entry


def get(routine: "Routine") -> "Json":
    return [entry for entry in read(routine.is_own) if entry["name"] == routine.name][0]


def replace(name: str, entry: "Json | None") -> None:
    """Save a client's routine, or with None remove it. Other lines stay as they are."""
    _write(_path(False), _replaced(name, entry))


def _replaced(name: str, entry: "Json | None") -> "Iterator[bytes]":
    for line in _lines(_path(False)):
        if _decoded(line).get("name") != name:
            yield line
    if entry:
        yield json.dumps(entry).encode()


def restore() -> None:
    """Give the routines their records. One that has been changed since only stays paused."""
    for line in _lines(archive.root + "routines.state"):
        record = _decoded(line, True)
        for routine in routines.entries:
            if (routine.name, routine.is_own) == (record.get("name"), record.get("is_own", False)):
                for field in (
                    _RECORD.split()[2:] if record.get("key") == routine.key else ["paused"]
                ):
                    if _is_sound(field, value := record.get(field), getattr(routine, field)):
                        setattr(routine, field, value)


def _is_sound(field: str, value: object, usual: object) -> bool:
    if not value or type(value) is not type(usual):
        return False
    return type(value) is not int or 0 < value < (3 if field == "state" else 2_100_000_000)


def touch(routine: "Routine") -> None:
    """Its record has changed. Unless the next boot depends on that, the flash is spared."""
    plan = routine.plan
    if "at" in plan or plan.get("cooldown", 0) >= 60 or plan.get("every", 0) >= 3600:
        save()
    elif not routines.watch.save_due:
        routines.watch.save_due = system.uptime + _LAZY_SECONDS


def save() -> bool:
    try:
        _write(archive.root + "routines.state", map(_record, routines.entries))
        routines.watch.save_due = 0
    except OSError as error:
        say("could not save the routines' records: %r" % error)
        routines.watch.save_due = system.uptime + _LAZY_SECONDS
    return not routines.watch.save_due


def _record(routine: "Routine") -> bytes:
    fields = _RECORD.split() + ["is_own"]
    record = {name: getattr(routine, name) for name in fields if getattr(routine, name)}
    return json.dumps(record).encode()
