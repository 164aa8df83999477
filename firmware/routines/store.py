"""The routines' files. Each has its format on the first line, and then a line of JSON for each.

The release's routines.jsonl has those of device.toml, and the board's has those of clients. A line
has `name` and `keys`, with `plan` from the computer or `confirmed` from the user. The board's
routines.state has each one's record. A rename replaces a file, so a power cut leaves it whole.
"""

import errno
import json
import os

import archive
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


def _lines(path: str) -> "Iterator[str]":
    """Raises ValueError for a file that this firmware must leave alone."""
    try:
        file = open(path, encoding="utf-8")
    except OSError as error:
        if error.errno != errno.ENOENT:
            raise
        return
    with file:
        if _decoded(file.readline()).get("format") != _FORMAT:
            raise ValueError(path + " is damaged, or from a newer firmware")
        yield from file


def _decoded(line: str) -> "Json":
    """Empty for a damaged line."""
    try:
        value = json.loads(line)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _write(path: str, lines: "Iterable[str]") -> None:
    with open(path + ".new", "w", encoding="utf-8") as file:
        file.write('{"format":%d}\n' % _FORMAT)
        for line in lines:
            file.write(line.strip() + "\n")
    os.rename(path + ".new", path)


def read(is_own: bool) -> "Iterator[Json]":
    """Each line that has a routine. `is_own` picks those of device.toml."""
    for entry in map(_decoded, _lines(_path(is_own))):
        if isinstance(entry.get("name"), str) and isinstance(entry.get("keys"), dict):
            yield entry


def get(routine: "Routine") -> "Json":
    return [entry for entry in read(routine.is_own) if entry["name"] == routine.name][0]


def replace(name: str, entry: "Json | None") -> None:
    """Save a client's routine, or with None remove it. Other lines stay as they are."""
    _write(_path(False), _replaced(name, entry))


def _replaced(name: str, entry: "Json | None") -> "Iterator[str]":
    for line in _lines(_path(False)):
        if _decoded(line).get("name") != name:
            yield line
    if entry:
        yield json.dumps(entry)


def restore() -> None:
    """Give the routines their records. One that has been changed since only stays paused."""
    for record in map(_decoded, _lines(archive.root + "routines.state")):
        for routine in routines.entries:
            if (routine.name, routine.is_own) == (record.get("name"), record.get("is_own", False)):
                for field in (
                    _RECORD.split()[2:] if record.get("key") == routine.key else ["paused"]
                ):
                    if record.get(field):
                        setattr(routine, field, record[field])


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


def _record(routine: "Routine") -> str:
    fields = _RECORD.split() + ["is_own"]
    return json.dumps({name: getattr(routine, name) for name in fields if getattr(routine, name)})
