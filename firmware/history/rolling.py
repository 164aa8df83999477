"""Adds a record to its tier, and merges a group that has ended into one record of the next.

A power cut may have that done twice, but never not at all.
"""

import struct

from firmware import history

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.history.tiers import Span

PAGEABLE = True

_PERIODS = (300, 1800, 7200)
_KEPT = (72, 60, 96)  # records in a full file


def add(tier: int, start: int, end: int, tallies: "bytes | bytearray") -> None:
    name, in_file, in_group = "readings%d" % tier, 0, 0
    last_end, last = history.journal.newest(name)
    if last:
        in_file, in_group, length = struct.unpack(history.tiers.TAIL, last[-8:])
        in_file, in_group, last = (in_file + 1) % _KEPT[tier], (in_group + 1) & 0xFFFF, None
        if tier < 2 and _group(tier, last_end - length, last_end) != _group(tier, start, end):
            in_group = 0
            if merged := _merged(tier):
                add(tier + 1, *merged)
    record = end, tallies + struct.pack(history.tiers.TAIL, in_file, in_group, end - start)
    if history.journal.append(name, [record]) and in_file == _KEPT[tier] - 1:
        history.journal.retire(name)


def _group(tier: int, start: int, end: int) -> "tuple[int, bool]":
    """A time that may yet be corrected is not merged with one that will not."""
    return (start + (end - start) // 2) // _PERIODS[tier + 1], end >= history.origin


def _merged(tier: int) -> "Span | None":
    """The last group, as one."""
    first = last = 0
    table, tiers = bytearray(), history.tiers
    with history.journal.Records("readings%d" % tier) as records:
        for first, end, tallies in tiers.spans(records, 0, True):  # noqa: B007
            if not last:
                last, table = end, bytearray(memoryview(tallies)[:-8])
                continue
            for at in range(0, len(table), 20):
                if tally := tiers.find(tallies, bytes(table[at : at + 4])):
                    tiers.merge(table, at + 4, tally, 1)
    return (first, last, table) if first < last else None
