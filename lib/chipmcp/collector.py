"""Collects a message that arrives in pieces, within a limit and without one large block of heap."""

from . import heap
from .codec import LONG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Iterator

NO_MEMORY = "Too large for the free memory"


class Dropped(Exception):
    """Dropped(reason, its first bytes): a message was skipped, and the next can be read."""


class Pieces:
    """Stands in for the bytes of a long message. It can be read once, and shrinks as it is."""

    def __init__(self, pieces: "list[bytes]", size: int) -> None:
        self.pieces, self.size, self.start = pieces, size, pieces[0][:128]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, where: slice) -> bytes:
        """Only the start, which has the id."""
        return self.start[where]

    def __iter__(self) -> "Iterator[bytes]":
        self.pieces.reverse()
        while self.pieces:
            yield self.pieces.pop()


class Collector:
    size = 0
    starved = False

    def __init__(self, limit: int, joins: bool = True) -> None:
        """Unless it `joins`, it gives a long message as Pieces, which decode() takes too."""
        self.limit = limit
        self.joins = joins
        self.pieces = [b""]

    def add(self, piece: bytes) -> None:
        pieces = self.pieces
        self.size += len(piece)
        try:
            if len(pieces[-1]) + len(piece) < 256 or len(pieces[0]) < 128:
                pieces[-1] += piece
            elif piece and self.size <= self.limit and not self.starved:
                if self.size <= LONG or heap.room > heap.ROOMY:
                    pieces.append(piece)
                    return
                # Small copies go in the small holes, and not among garbage in the large one.
                if len(piece) < 256 and len(pieces) > 1:  # then the last was grown among garbage
                    piece = pieces.pop() + piece
                heap.measure()
                for start in range(0, len(piece), 255):  # with its NUL, fills the heap's blocks
                    pieces.append(piece[start : start + 255])
        except MemoryError:
            self.starved = True
            heap.drop_ballast()
            heap.recover()

    def take(self, last: bytes) -> "Any":
        """The message that this piece ends. Raises Dropped."""
        if not self.size and len(last) <= self.limit:
            return last
        self.add(last)
        pieces, size, starved = self.pieces, self.size, self.starved
        whole = self.joins or size <= LONG
        if not (whole or starved or size > self.limit):
            heap.take_ballast(size)
        self.pieces, self.size, self.starved = [b""], 0, False
        if size > self.limit:
            raise too_large(self.limit, pieces[0])
        try:
            if not starved:
                return b"".join(pieces) if whole else Pieces(pieces, size)
        except MemoryError:
            pass
        raise Dropped(NO_MEMORY, pieces[0][:128])


def too_large(limit: int, data: bytes) -> Dropped:
    return Dropped("Larger than the limit on body (%d bytes)" % limit, data[:128])
