"""The action log on flash, and self.get_log, which searches it."""

import json

import firmware
from chipmcp.base import memory
from firmware import action_log, history, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from chipmcp.hints import Pending
    from firmware.history.journal import Record

PAGEABLE = True

_FULL = 48_000  # bytes
_SPARE_SAVES = 100  # beyond one a minute, which bounds the wear that a client can cause
_PAGE = 12


def chore() -> int:
    """The recorder brings this forward at each save, and the log when it is filling up."""
    if (action_log.unsaved or action_log.held) and not memory.has_room(history.SAVING, True):
        return 10
    save()
    return 60 if action_log.unsaved else 86400


def save() -> None:
    is_due = action_log.unsaved or action_log.held
    if is_due and history.saves < _SPARE_SAVES + system.uptime // 60:
        history.saves += 1
        size = history.journal.append("actions", _unsaved(history.journal.now()))
        action_log.unsaved = 0
        action_log.end_burst()  # which moves a held call into the buffer. That has been saved too
        action_log.unsaved = 0
        if size > _FULL:
            history.journal.retire("actions")


def _unsaved(now: int) -> "Iterator[Record]":
    """Oldest first."""
    entries = firmware.log_reader.latest(action_log.unsaved)
    for index, entry in enumerate(entries):
        facts = firmware.log_entries.cleaned(entry)
        when = now - system.uptime + facts[0]
        if not index and action_log.unsaved > len(action_log.buffer):
            yield when, b'[0,"device","log","Some actions came too fast to keep.",true,0,null]'
        yield when, json.dumps(facts, separators=(",", ":")).encode()


def search(hours: "float | None", part: "str | None", skip: int) -> "Iterator[bytes] | Pending":
    if not (hours or part or skip):
        return firmware.log_reader.read()
    size = 2 * memory.MODULE + 500 * _PAGE  # each is read, then encoded
    if memory.has_room(size, True):
        return _found(hours, part, skip)
    return firmware.patience.when_room(size, _found, hours, part, skip)


def _found(hours: "float | None", part: "str | None", skip: int) -> "Iterator[bytes]":
    now, found = history.journal.now(), []
    since = now - round(hours * 3600) if hours else 0
    skip = _collect(reversed(list(_unsaved(now))), since, part, skip, found)
    with history.journal.Records("actions") as records:
        memory.relax()
        _collect(records, since, part, skip, found)
    memory.tidy()  # or what comes next would lie all over the heap
    described = firmware.log_entries.described
    return map(lambda each: described(json.loads(each[1]), now - each[0]), reversed(found))


def _collect(
    records: "Iterable[Record]", since: int, part: "str | None", skip: int, found: "list[Record]"
) -> int:
    """Fill a page from records that come newest first. Return how many are still to be skipped."""
    for when, entry in records:
        if when < since or len(found) == _PAGE:
            break
        if not part or _concerns(entry, part):
            if skip:
                skip -= 1
            else:
                found.append((when, entry))
    return skip


def _concerns(entry: bytes, part: str) -> bool:
    if part.encode() not in entry:  # which spares most entries the parsing
        return False
    _, _, action, _, _, calls, arguments = json.loads(entry)
    if calls:
        return action in (part + "_set", part + "_read") or part in arguments.values()
    return action.startswith(part + " ")
