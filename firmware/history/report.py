"""The result of self.get_history. It is written a point at a time, as it is sent."""

import json
import struct

import firmware
from firmware import history

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from chipmcp.hints import Json

PAGEABLE = True

_SLACK = 15  # seconds that may be missing without a word, since saves are not quite punctual


class Report:
    def __init__(
        self, heading: "Json", first: int, step: int, end: int, tables: "list[bytearray]"
    ) -> None:
        """A table has each point's tally. The second, if there is one, is that of being on."""
        self.first, self.step, self.end, self.tables = first, step, end, tables
        self.date, text = firmware.timestamps.as_json, firmware.timestamps.text
        heading.update(start=text(first), end=text(end), seconds=end - first, step_seconds=step)
        whole = _figures([_total(table) for table in tables], 0, end - first)
        self.opening = b'%s,%s,"points":[' % (json.dumps(heading).encode()[:-1], whole)

    def json_pieces(self) -> "Iterator[bytes]":
        yield self.opening
        comma = b""
        for point, begins in enumerate(range(self.first, self.end, self.step)):
            at, ago = 16 * point, self.end - begins
            if comma or any(self.tables[-1][at : at + 4]):
                figures = _figures(self.tables, at, min(self.step, ago))
                yield b'%s{"time":%s,"seconds_ago":%d,%s}' % (
                    comma,
                    self.date(begins),
                    ago,
                    figures,
                )
                comma = b","
        yield b"]}"


def _total(table: bytearray) -> bytearray:
    total = bytearray(16)
    for at in range(0, len(table), 16):
        tally = struct.unpack_from("<4f", table, at)
        if tally[0]:
            history.tiers.merge(total, 0, tally, 1)
    return total


def _figures(tables: "list[bytearray]", at: int, length: int) -> bytes:
    seconds, total, lowest, highest = struct.unpack_from("<4f", tables[0], at)
    if seconds:
        mean = min(max(total / seconds, lowest), highest)
        figures = b'"min":%.6g,"mean":%.6g,"max":%.6g' % (lowest, mean, highest)
    else:
        figures = b'"min":null,"mean":null,"max":null'
    if len(tables) > 1:  # its seconds count, since a servo that is off has no value but is no gap
        seconds, on = struct.unpack_from("<2f", tables[1], at)
        figures += b',"on_seconds":%.7g' % round(min(on, length), 1)
    if length - seconds > _SLACK or not seconds:
        figures += b',"missing_seconds":%d' % round(length - seconds)
    return figures
