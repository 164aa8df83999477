"""The readings on flash: by 5 minutes for 6 hours, by 30 for 30 hours, and by 2 hours for 8 days.

So no query reads much more than a hundred records. A record covers a span of time, and has a tally
for each channel. Those within one period of the next tier are a group. When a group has ended, it
is merged into one record of that tier. A power cut may have that done twice, but never not at all.
"""

import struct

from firmware import history

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from firmware.history.journal import Record

    Span = tuple[int, int, bytes | bytearray]  # its start, its end and its tallies
    Tally = tuple[float, float, float, float]  # seconds, sum, lowest and highest

PAGEABLE = True

PERIODS = (300, 1800, 7200)
_KEPT = (72, 60, 96)  # records in a full file
_TAIL = "<HHI"  # after the tallies: the record's place in its file and in its group, and its length


def add(tier: int, start: int, end: int, tallies: "bytes | bytearray") -> None:
    name, in_file, in_group = "readings%d" % tier, 0, 0
    last_end, last = history.journal.newest(name)
    if last:
        in_file, in_group, length = struct.unpack(_TAIL, last[-8:])
        in_file, in_group, last = (in_file + 1) % _KEPT[tier], (in_group + 1) & 0xFFFF, None
        if tier < 2 and _group(tier, last_end - length, last_end) != _group(tier, start, end):
            in_group = 0
            if merged := _merged(tier):
                add(tier + 1, *merged)
    record = end, tallies + struct.pack(_TAIL, in_file, in_group, end - start)
    if history.journal.append(name, [record]) and in_file == _KEPT[tier] - 1:
        history.journal.retire(name)


def _group(tier: int, start: int, end: int) -> "tuple[int, bool]":
    """A time that may yet be corrected is not merged with one that will not."""
    return (start + (end - start) // 2) // PERIODS[tier + 1], end >= history.origin


def _merged(tier: int) -> "Span | None":
    """The last group, as one."""
    first = last = 0
    table = bytearray()
    with history.journal.Records("readings%d" % tier) as records:
        for first, end, tallies in spans(records, 0, True):  # noqa: B007
            if not last:
                last, table = end, bytearray(memoryview(tallies)[:-8])
                continue
            for at in range(0, len(table), 20):
                if tally := find(tallies, bytes(table[at : at + 4])):
                    merge(table, at + 4, tally, 1)
    return (first, last, table) if first < last else None


def spans(records: "Iterable[Record]", before: int, last_group: bool) -> "Iterator[Span]":
    """Newest first, less any that are there twice, or that a clock which went back has run into."""
    for end, payload in records:
        _, in_group, length = struct.unpack(_TAIL, payload[-8:])
        if 0 < length <= end and (not before or end - length // 2 <= before):
            before = end - length
            yield before, end, payload
        if last_group and not in_group:
            return


def find(tallies: "bytes | bytearray", key: bytes) -> "Tally | None":
    """None if the channel had no value."""
    at = tallies.find(key)
    while at > 0 and at % 20:
        at = tallies.find(key, at + 1)
    if not 0 <= at <= len(tallies) - 20:
        return None
    seconds, total, lowest, highest = tally = struct.unpack_from("<4f", tallies, at + 4)
    is_sound = 0 < seconds < 1e7 and abs(total) < 1e35 and -1e30 < lowest <= highest < 1e30
    return tally if is_sound else None


def merge(table: bytearray, at: int, tally: "Tally", share: float) -> None:
    """Add that share of a tally to the one in the table."""
    seconds, total, lowest, highest = struct.unpack_from("<4f", table, at)
    if not seconds:
        lowest, highest = tally[2:]
    seconds, total = seconds + tally[0] * share, total + tally[1] * share
    struct.pack_into(
        "<4f", table, at, seconds, total, min(lowest, tally[2]), max(highest, tally[3])
    )
