"""Collects a body, plain or chunked, from bytes however they are split."""

from .. import heap, overlays
from ..collector import Collector, Dropped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..limits import Limits

_HELD = 4096  # bytes from which a body's text needs a block held for it


class Body:
    """The caller checks an announced length against the limit. Chunks are checked here."""

    def __init__(self, length: "int | None", limits: "Limits", joins: bool = True) -> None:
        """A length of None means chunked. `joins` is as for a Collector."""
        self.limits = limits
        self.collector = Collector(limits.body, joins)
        if not joins and length and length > _HELD:
            heap.take_ballast(length)
        self.size = self.remaining = length or 0  # announced so far, and not yet seen of that
        self.expects = "size" if length is None else None  # the next line: size, end or trailer
        self.line = b""
        self.spare = limits.head  # for chunk extensions and trailers

    def feed(self, data: bytes) -> "bytes | None":
        """Return what follows the body once it is whole, and None until then."""
        start = 0
        while True:
            if self.remaining:
                whole = not start and len(data) <= self.remaining  # which spares a copy
                piece = data if whole else data[start : start + self.remaining]
                self.collector.add(piece)
                start += len(piece)
                self.remaining -= len(piece)
                if self.remaining:
                    return None
            if not self.expects:
                return data[start:]
            end = data.find(b"\n", start) + 1
            self.line += data[start : end or len(data)]
            if len(self.line) > min(self.spare, 256):
                raise overlays.http_refusal.bad_request("Chunk extensions or trailers are too long")
            if not end:
                return None
            line, self.line, start = self.line, b"", end
            if line.find(b"\r") != len(line) - 2 or len(line) < 2:
                raise overlays.http_refusal.bad_request("Malformed chunk")
            self._take(line[:-2])

    def _take(self, line: bytes) -> None:
        if self.expects == "trailer":
            self.spare -= len(line)
            if not line:
                self.expects = None
            else:
                overlays.http_head.parse_fields([line])  # for its checks
        elif self.expects == "end":
            if line:
                raise overlays.http_refusal.bad_request("A chunk is longer than it said")
            self.expects = "size"
        else:
            digits = line.partition(b";")[0].rstrip(b" \t")
            if not 0 < len(digits) <= 20 or digits.strip(b"0123456789abcdefABCDEF"):
                raise overlays.http_refusal.bad_request("Malformed chunk size")
            self.spare -= len(line) - len(digits)
            self.remaining = int(b"0x" + digits, 16)
            self.size += self.remaining
            if self.size > self.limits.body:
                raise overlays.http_refusal.too_large(self.limits)
            if not self.collector.joins and self.size > _HELD >= self.size - self.remaining:
                heap.take_ballast(self.limits.body)  # the chunks may go up to that
            self.expects = "end" if self.remaining else "trailer"

    def take(self) -> "Any":
        """What has arrived since the last call."""
        try:
            return self.collector.take(b"")
        except Dropped as error:
            raise overlays.http_refusal.unavailable(error.args[0])
