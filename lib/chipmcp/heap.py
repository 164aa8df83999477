"""Shares a small heap between requests, what clients leave behind, and the overlays.

Requests come first: overlays give way to them, the least recently used first. When even that leaves
too little the heap is `tight`, and the server spares what it can.
"""

import sys

from .port import collect_garbage, free_memory, import_packed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any

# In free bytes, were all overlays dropped:
_AMPLE = 170_000  # more than all limits together can fill, so nothing needs measuring
ROOMY = 128_000  # nothing needs packing, or taking in slices
SPARE = 40_000  # enough to offer sessions and streams
_TIGHT = 32_000
_CRITICAL = 24_000
EXHAUSTED = 8000  # too little to begin another call

# Overlays load until the first is free, and then give way until the second is. Both are generous,
# since most free blocks are small, and a chip's sockets draw on the same memory.
_LOW = 16_000
_HIGH = 28_000
_GAP = 4000  # in one piece, for the blocks of a message
_OVERLAY = 2500  # what a typical one takes

room = 0  # free without the overlays, when that was last measured
tight = critical = False
ballast: "Any" = None  # a block that is kept whole for the text of a long message
depths: "dict[bytes, int]" = {}  # the codec's good shapes of JSON, which can be worked out again
_loaded: "list[tuple[str, str, str]]" = []  # path, package and name; least recently used first
_held: "list[str]" = []


def collect() -> int:
    """Collect garbage, and return the free bytes."""
    return collect_garbage(ROOMY)


def make_room(extra: int = 0) -> bool:
    """Call before taking memory for a while. False if it is tight: let go of what can be spared."""
    if room < _AMPLE and (tight or free_memory() < SPARE + extra):
        measure(extra)
    return not tight


def measure(extra: int = 0) -> None:
    """Drop overlays until the usual amount is free and that much more, then take stock."""
    global room, tight, critical
    _drop(len(_loaded) - (room - _HIGH - extra) // _OVERLAY)  # by the last figure, to collect once
    while ((free := collect()) < _HIGH + extra - 2 * _OVERLAY or not _has_gap()) and _drop(2):
        pass
    room = free + _OVERLAY * len(_loaded)
    tight, critical = room < _TIGHT, room < _CRITICAL


def tidy() -> None:
    """Call now and then. It leaves a small heap to the program, and sees when a shortage ends."""
    if not _HIGH + SPARE <= free_memory() <= room:
        depths.clear()
        measure(SPARE)


def recover() -> None:
    """After a MemoryError: free all that can be spared."""
    drop_all()
    depths.clear()
    for path in sys.modules:
        if sys.modules.get(path) is None:  # an import failed with its entry half made
            sys.modules.pop(path, None)
            break


def insist(function: "Any", *arguments: "Any") -> "Any":
    """After a MemoryError: try again with more and more freed. The ballast goes last."""
    while True:
        recover()
        try:
            return function(*arguments)
        except MemoryError:
            if not ballast:
                recover()
                raise
        drop_ballast()


def take_ballast(size: int) -> None:
    """In a small heap, hold a block of that size before anything else can cut it up."""
    global ballast
    if not ballast and room < ROOMY:
        depths.clear()
        measure(size * 8)
        try:
            ballast = _block(size + 128)
        except MemoryError:
            pass


def drop_ballast() -> None:
    global ballast
    if ballast:
        ballast.clear()
    ballast = None


def _block(size: int) -> "list[None]":
    """A list, since clear() frees its block at once, whatever still points to it."""
    return [None] * (size // (8 if sys.maxsize >> 32 else 4))


def _has_gap() -> bool:
    try:
        _block(_GAP).clear()
        return True
    except MemoryError:
        return False


def load(package: str, name: str) -> "Any":
    """Import an overlay, or note its use. A package of overlays calls this from `__getattr__`."""
    if name.startswith("__"):
        raise AttributeError(name)
    path = package + "." + name
    if path not in sys.modules:
        if not _LOW < free_memory() < ROOMY:  # in a roomy heap, the collection packs it low
            measure()
        try:
            __import__(path)
        except MemoryError:
            insist(import_packed, path)
    entry = path, package, name
    if entry in _loaded:
        _loaded.remove(entry)
    _loaded.append(entry)
    overlay = sys.modules[package].__dict__[name] = sys.modules[path]
    return overlay


def drop_all() -> None:
    _drop(len(_loaded))


def _drop(count: int) -> bool:
    """Drop that many overlays, and unlink the rest, so that load() sees which are used next.

    It allocates nothing, since the heap may be full.
    """
    before, kept = len(_loaded), 0
    while count > 0 and kept < len(_loaded):
        path, package, name = _loaded[kept]
        sys.modules[package].__dict__.pop(name, None)
        if len(_loaded) > before - count and name not in _held:
            sys.modules.pop(path, None)
            _loaded.pop(kept)
        else:
            kept += 1
    return len(_loaded) < before


async def holding(names: "tuple[str, ...]", work: "Any") -> "Any":
    """Await an overlay's coroutine. Dropped meanwhile, it would be loaded once for each user."""
    _held.extend(names)
    try:
        return await work
    finally:
        for name in names:
            _held.remove(name)
