# pyright: reportMissingImports=false
"""Copies functions and classes out of the heap, to where a chip has its own. Joined to start.py.

The collector does not look there, so a copy may point only to what needs no collector or is held
from elsewhere. The layouts are those of py/objfun.h and py/obj.h in the pinned MicroPython.
"""

import struct

import uctypes
from start import function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read(addr: int, count: int) -> list:
    """Machine words."""
    return list(struct.unpack(b"P" * count, uctypes.bytes_at(addr, count * struct.calcsize(b"P"))))


def write(items: list) -> int:
    """Put machine words outside the heap, and return their address."""
    size = len(items) * struct.calcsize(b"P")
    address = function(b"p malloc l")(size)
    struct.pack_into(b"P" * len(items), uctypes.bytearray_at(address, size), 0, *items)
    return address


def load(items: list) -> "Any":
    """The object that these words make, outside the heap."""
    return struct.unpack(b"O", struct.pack(b"P", write(items)))[0]


def copy(value: "Any") -> "Any":
    """A frozen function or class. Anything else comes back as it is.

    A class's members must be small numbers, None, or functions with none inside them.
    """
    if type(value) is type(copy):
        words = read(id(value), 8)  # four, and room for defaults
        return value if words[2] else load(words)  # inner functions are in the heap
    if type(value) is not type:
        return value
    members = dict(value.__dict__)
    for name in members:
        members[name] = copy(members[name])
    kind, flags, size, table = read(id(members), 4)
    fixed = load([kind, flags | 2, size, write(read(table, size * 2))])  # refuses changes
    made = type(value.__name__, value.__bases__, fixed)
    return load(read(id(made), 16))
