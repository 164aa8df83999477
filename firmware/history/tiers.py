"""The readings on flash: by 5 minutes for 6 hours, by 30 for 30 hours, and by 2 hours for 8 days.

So no query reads much more than a hundred records. A record covers a span of time, and has a tally
for each channel. Those within one period of the next tier are a group. `rolling` writes them.
"""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from firmware.history.journal import Record

    Span = tuple[int, int, bytes | bytearray]  # its start, its end and its tallies
    Tally = tuple[float, float, float, float]  # seconds, sum, lowest and highest

PAGEABLE = True

TAIL = "<HHI"  # after the tallies: the record's place in its file and in its group, and its length


def spans(records: "Iterable[Record]", before: int, last_group: bool) -> "Iterator[Span]":
    """Newest first, less any that are there twice, or that a clock which went back has run into."""
    for end, payload in records:
        _, in_group, length = struct.unpack(TAIL, payload[-8:])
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
