"""Loads every overlay once at start-up, for the names that it leaves in the heap."""

import asyncio
import os
import sys

from .. import heap
from ..port import import_packed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

_RARE = ("compaction", "dialling", "raw_schema", "websocket_accept")  # or loaded early, if at all
_NAMES = 10_000  # bytes that the names of all overlays take


def rehearse(package: "Any") -> None:
    """Names stay for good. Loaded later, among the clients' objects, they would split the heap."""
    if not heap.SPARE + _NAMES < heap.collect() < heap.ROOMY:
        return
    asyncio.Event()  # asyncio loads its module on first use, and keeps it
    tables: "Any" = sys.modules, package.__dict__
    for table in tables:  # these tables too grow now, and never shrink
        for key in range(18):
            table[key] = None
        for key in range(18):
            del table[key]
    for file in os.listdir(package.__file__.rpartition("/")[0]):
        name = file.partition(".")[0]
        if name not in _RARE and not name.startswith("_"):
            import_packed(package.__name__ + "." + name)
            heap.load(package.__name__, name)  # so that it can be dropped
            heap.drop_all()
