# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""The chip's two heaps. The network's is ../standins/memory.py. Joined to link.py."""

import gc

from link import board, call, exchange
from sockets import held

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def count() -> int:
    """The open sockets."""
    opened = 0
    for file in held:
        if file and file.fileno() >= 0:
            opened += 1
    return opened


def mem_free() -> int:
    """A chip adds the network's largest block, since the heap could grow into it."""
    return max(exchange(board, "free", count(), ()) // 1024 * 1024, 512) + gc.mem_free()


def idf_heap_info(value: int) -> list:
    """Asked for as two numbers, since a list would leave far more garbage than on a chip."""
    if value != 4:  # HEAP_DATA
        return []
    free, lowest = exchange(board, "free", count(), ()), exchange(board, "lowest", None, ())
    return [(113_840, free, free // 1024 * 1024, lowest), (15_072, 1000, 512, 1000)]


def collect(value: "Any") -> None:
    """The handler of interrupt 0, with which the simulator asks for the heap and the sockets."""
    gc.collect()
    call(board, "stat", (gc.mem_alloc(), gc.mem_free(), count()))
