"""Collects a message that arrives in pieces, within a limit and the free memory."""

from ..base import memory
from ..base.codec import BLOCK

NO_MEMORY = "Too large for the free memory, so nothing ran"


class Dropped(Exception):
    """Dropped(reason, its first bytes): a message was skipped, and the next can be read."""


class Collector:
    size = 0
    granted = BLOCK  # the size for which room has been made; None once there was none

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.pieces = [b""]

    def add(self, piece: bytes) -> None:
        pieces = self.pieces
        self.size += len(piece)
        if self.granted and self.granted < self.size <= self.limit:
            wanted = min(self.size + self.size // 4, self.limit)
            # Decoding will need this much. Until then it is for the pieces, and for them joined.
            self.granted = wanted if memory.has_gaps(3 * self.size, self.size) else None
        if len(pieces[0]) < 128:  # the start is always kept, for its id
            pieces[0] += piece
        elif not self.granted or self.size > self.limit:
            del pieces[1:]
        elif len(pieces[-1]) < 256:  # tiny pieces would cost more than they hold
            pieces[-1] += piece
        else:
            pieces.append(piece)

    def take(self, last: bytes) -> bytes:
        """The message that this piece ends. Raises Dropped."""
        if not self.size and len(last) <= self.limit:
            return last
        self.add(last)
        pieces, size, granted = self.pieces, self.size, self.granted
        self.pieces, self.size, self.granted = [b""], 0, BLOCK
        if size > self.limit:
            raise too_large(self.limit, pieces[0])
        if not granted:
            raise Dropped(NO_MEMORY, pieces[0][:128])
        data = b"".join(pieces)
        pieces.clear()
        return data


def too_large(limit: int, data: bytes) -> Dropped:
    return Dropped("Larger than the limit on body (%d bytes), so nothing ran" % limit, data[:128])
