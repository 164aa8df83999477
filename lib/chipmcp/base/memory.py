"""The heap's budget, and the code that is paged in and out of it. No other file knows either.

An ESP32 does not raise MemoryError when an allocation finds no gap. It grows the heap into the
network's memory, and the board falls silent. So whoever wants much memory, or wants it for long,
first asks `has_room`. A reserve stays free for everything else: the short-lived objects of a
request. Objects never move, so collections come before garbage reaches that reserve. Lasting
objects then lie low, and the top of the heap stays in one piece.

A module that keeps no state says `PAGEABLE = True`. It is reached through its package, as in
`features.task_life.expire(...)`, loads on first use, and stays until its room is needed. Import
nothing from such a module: that would keep it in the heap.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Callable, Pending
    from .limits import Limits

if TYPE_CHECKING or sys.implementation.name == "micropython":
    from gc import collect, mem_alloc, mem_free, threshold
else:
    from .cpython import collect, mem_alloc, mem_free, threshold
if sys.platform == "esp32":
    import esp32

# Bytes of heap on each chip without PSRAM. The rest of its memory belongs to the network.
BUDGETS = {
    "esp32": 112_000,
    "esp32s2": 112_000,
    "esp32c3": 128_000,
    "esp32s3": 176_000,
    "esp32c6": 200_000,
}

CHIP_BODY = 2048  # bytes of a message that always finds its gaps in the reserve
BODY_COPIES = 4  # a longer one takes this many times its size while it is read and decoded

_SCALE = 3 if sys.maxsize >> 32 else 2  # on a 64-bit computer, objects are half as large again
_UNIT = 32 if sys.maxsize >> 32 else 16  # the least that an object takes
_RESERVE = 7000 * _SCALE
MODULE = 900 * _SCALE  # what a typical one takes: the measure for what is not plain bytes
_CLIENT = 400 * _SCALE  # and a connection
_WORKING_SET = 4  # modules that one request may need
_REQUEST = (_WORKING_SET + 3) * MODULE  # with its data

serving = False
is_short = False  # a request's code does not fit all at once, so do without what you can
block_size = 1300  # of what is sent in blocks; less in a full heap, where large gaps are few
threads: "list[object]" = []  # what runs in one. Their stacks come out of the network's memory
passing = 0  # coroutines that hold code, and will soon end
page_in = __import__  # a release has a way that leaves one name fewer
_spare = 0  # free beyond the reserve at the last collection, less what has been granted since
_is_swept = False  # by `next_step`, so the next module needs no collection
_loaded: "list[str]" = []  # the pageable modules, least recently used first
_held: "list[str]" = []  # those whose coroutines are waiting


def network() -> "tuple[int, int, int]":
    """The memory outside the heap: what is free, its largest block, and the least ever free."""
    free = largest = lowest = 0
    if sys.platform == "esp32":
        for region in esp32.idf_heap_info(esp32.HEAP_DATA):
            free, largest, lowest = free + region[1], max(largest, region[2]), lowest + region[3]
    return free, largest, lowest


def _claim() -> "tuple[int, list[None]]":
    """Grow a chip's heap to its budget in one step. Return its size, and what keeps it so."""
    free, largest, _ = network()
    if largest > 1_000_000:  # PSRAM, which the network does not need
        return largest // 2, []
    size = mem_alloc() + mem_free() - largest  # a chip counts that block as free
    chip = sys.implementation._machine.split()[-1] if largest else ""  # pyright: ignore
    wanted = BUDGETS.get(chip.lower().replace("-", ""), 0)
    extra = min(wanted - size, largest - 2048, free - 30_000)
    if extra < size * 0.9:  # the heap grows by at least its own size
        return size, []
    # The chip adds a fortieth for the new area's tables. It gives the area back unless something
    # beyond its first block is in use, so the list shrinks where it is, but not to one block.
    few, block = [None] * 16, [None] * (extra * 24 // 100)
    block.clear()
    block.extend(few)
    return size + max(size, extra), block


budget, _anchor = _claim()
del _claim
has_psram = budget > 1_000_000
_CONGESTED = min(network()[0] * 3 // 4, 24_000)  # below this much free for the network


def tidy() -> int:
    """Collect garbage, and return the free bytes of the budget."""
    global _spare, is_short, block_size
    collect()
    free = budget - mem_alloc()
    _spare = free - _RESERVE
    block_size = 1300 if _spare > _RESERVE else 400
    is_short = _spare < (_WORKING_SET - len(_loaded)) * MODULE
    if serving:  # until then, a program may be collecting at a pace of its own
        threshold(max(_spare, 0) + _RESERVE // 8)
    return free


def rest() -> None:
    """Tidy in a pause, so that the next request neither meets a collection nor searches far.

    The allocator looks for a gap from the lowest free block upward, past all lasting objects. So
    the small gaps among them are filled with garbage, which the next collection takes out again.
    """
    _free(MODULE, _WORKING_SET)  # as much as a new connection asks for
    if _held:  # work is under way, such as reading a long body, and what it keeps must lie low
        return
    relax()
    for _ in range(min(_spare + _RESERVE // 4, _RESERVE // 3) // _UNIT):
        object()


def relax() -> None:
    """Collect seldom until the next `tidy`. For long work that leaves nothing lasting behind."""
    threshold(max(_spare, 0) + 2 * _RESERVE)  # it counts what is freed at once, too


def has_room(size: int, needed: bool = False) -> bool:
    """Make room for that many bytes, if there can be any, by paging code out.

    What a request `needed` may cost all of the code its room, and some of the reserve. What is
    merely useful leaves room for a request's code.
    """
    global _spare
    kept = 0 if needed else _WORKING_SET
    wanted = size + max(0, kept - len(_loaded)) * MODULE
    if _spare < wanted:
        _free(wanted, kept)
    if _spare + (_RESERVE * 2 // 3 if needed else 0) < wanted:
        return False
    _spare -= size
    return True


def has_gaps(size: int, largest: int = 0) -> bool:
    """As `has_room`, for what is needed in large blocks. Any module may be what splits a gap."""
    size += max(largest - 4096, 0) * 7 // 2  # the larger one is, the less easily it finds its gap
    if size > 2000 and _spare < 3 * size + _RESERVE:
        release()
    return has_room(size, True)


def _free(size: int, kept: int) -> None:
    if is_short:  # so that one collection will do
        _drop(len(_loaded) - (_spare >= size), kept)
    _wipe_stack()
    tidy()
    while _spare < size and _drop((size - _spare) // MODULE + 3, kept):
        _wipe_stack()
        tidy()


def release() -> int:
    """Page out all that can be, and return the free bytes."""
    _drop(len(_loaded), 0)
    _wipe_stack()
    return tidy()


def next_step() -> None:
    """While memory `is_short`, page out what the last step of a request has used.

    Later, that step's words would lie inside the frames of the next, where nothing can wipe them.
    """
    global _is_swept
    if _is_swept := _drop(len(_loaded), 0):
        _wipe_stack()
        tidy()


def _wipe_stack(depth: int = 5) -> None:
    """The collector takes old words on the stack for pointers, and so keeps code that has run."""
    if depth:
        _wipe_stack(depth - 1)


def room_left(limits: "Limits") -> int:
    """What a program may still keep for good, and serve clients up to these limits."""
    for_requests = _WORKING_SET * MODULE + BODY_COPIES * max(limits.body - CHIP_BODY, 0)
    return release() - _RESERVE - for_requests - limits.connections * _CLIENT


def is_starved() -> bool:
    """Whether the network has too little to be relied on, as when the heap has grown into it."""
    return sys.platform == "esp32" and network()[0] < 8000


def is_congested(size: int = 0, waited_ms: int = 0) -> bool:
    """Whether more output should wait, or what takes that many bytes of the network's memory.

    Each segment holds 1.6 KB of it until it is acknowledged. The bar sinks during a wait, since the
    cause may be a client that has stalled, and so those that wait go on one by one.
    """
    return sys.platform == "esp32" and network()[0] - size < _CONGESTED - 8 * waited_ms


def is_crowded() -> bool:
    """Whether a new request could lack room, even with all other code paged out."""
    global _spare
    if not has_room(_REQUEST, True):
        return True
    _spare += _REQUEST  # it takes that room bit by bit, and asks again
    return False


def pager(package: str) -> "Callable[[str], Any]":
    """The `__getattr__` of a package, with which its modules load on first use."""

    def get(name: str) -> "Any":
        if name.startswith("__"):
            raise AttributeError(name)
        module = sys.modules[package].__dict__[name] = load(package + "." + name)
        return module

    return get


def load(path: str) -> "Any":
    """Import a module by its full name, or note its use."""
    if path in _loaded:
        _loaded.remove(path)
    elif path not in sys.modules:
        _make_room_for_code()
        page_in(path)
    module = sys.modules[path]
    if "PAGEABLE" in module.__dict__:
        module.__dict__["PAGEABLE"] = module  # so that its functions lead back to it
        _loaded.append(path)
    return module


def _make_room_for_code() -> None:
    """Among much garbage, code would come to lie all over the heap. Else spare a collection."""
    global _spare, _is_swept
    # Code splinters the room that it fills, so past eight modules it gets only two thirds of that.
    wanted = max(2, len(_loaded) // 2 - 2) * MODULE
    if not _is_swept and (
        _spare < wanted + _RESERVE or budget - mem_alloc() < _spare + _RESERVE // 2
    ):
        _free(wanted, 0)
    _spare, _is_swept = _spare - MODULE, False


def holding(path: str, pending: "Pending", brief: bool = False, module: "Any" = None) -> "Pending":
    """Await what uses a pageable module. Dropped meanwhile, the module would be there twice.

    If it is `brief`, requests that lack room wait for its end.
    """
    return _hold(path, sys.modules.get(path, module), pending, brief)


async def _hold(path: str, module: "Any", pending: "Pending", brief: bool) -> "Any":
    global passing
    if module and path not in sys.modules:  # it was dropped before this began
        sys.modules[path] = module
        _loaded.append(path)
    _held.append(path)
    passing += brief
    try:
        return await pending
    finally:
        _held.remove(path)
        passing -= brief
        del module, pending  # asyncio's queue can keep a finished task, and its frames with it


def _drop(count: int, kept: int) -> bool:
    """Drop up to that many modules. Take the rest out of their packages, so their use is noted."""
    before = len(_loaded)
    for path in _loaded[:]:
        package, _, name = path.rpartition(".")
        sys.modules[package].__dict__.pop(name, None)
        if len(_loaded) > max(before - count, kept) and path not in _held:
            _loaded.remove(path)
            del sys.modules[path]
    return len(_loaded) < before
