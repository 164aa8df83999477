"""Writes files to a board, sending only the pieces that it does not hold already.

A piece is a member of the archive, or any other file as a whole. It is known by its digest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from chipmcp_tools.board.link import STEP, Link, digest
from chipmcp_tools.release import archive

_SAVE = 16384  # bytes between two saves, which is the most that a cut loses


class Place(NamedTuple):
    path: str
    start: int


@dataclass
class Stretch:
    """Bytes of a file, and where the board has them, if it does."""

    content: bytes
    held: Place | None


def survey(board: Link, folder: str) -> dict[str, Place]:
    """The pieces of the release in `folder`, by digest."""
    held = {}
    for name, size in board.sizes(folder).items():
        path, bounds = f"{folder}/{name}", [0, size]
        if name == archive.NAME:
            bounds = archive.bounds(lambda start, end, path=path: board.read_part(path, start, end))
            bounds = [min(bound, size) for bound in bounds]  # a damaged index may say anything
        places = (Place(path, start) for start in bounds)
        held |= dict(zip(board.digests(path, bounds), places))
    return held


def plan(name: str, content: bytes, done: int, held: dict[str, Place]) -> list[Stretch]:
    """What follows the first `done` bytes of a file. Pieces that lie together are joined."""
    stretches: list[Stretch] = []
    for whole in archive.pieces(content) if name == archive.NAME else [content]:
        piece, done = whole[done:], max(done - len(whole), 0)
        place = held.get(digest(piece))
        if stretches and place == _after(stretches[-1]):
            stretches[-1].content += piece
        elif piece:
            stretches.append(Stretch(piece, place))
    return stretches


def append(
    board: Link, path: str, stretches: list[Stretch], advance: Callable[[int], None]
) -> None:
    board.call("open", f"/{path}", "ab")
    unsaved = 0
    for stretch in stretches:
        step = STEP if stretch.held else board.block
        for offset in range(0, len(stretch.content), step):
            part = stretch.content[offset : offset + step]
            if stretch.held:
                start = stretch.held.start + offset
                board.call("copy", f"/{stretch.held.path}", start, start + len(part))
            else:
                board.call("write", part)
            advance(len(part))
            unsaved += len(part)
            if unsaved >= _SAVE:
                board.call("flush")
                unsaved = 0
    board.call("close")


def _after(stretch: Stretch) -> Place | None:
    return stretch.held and Place(stretch.held.path, stretch.held.start + len(stretch.content))
