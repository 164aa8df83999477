"""Finds what MicroPython's JSON parser lets through: bad grammar, depth and bulk.

It parses nothing. Strings and numbers are blanked out, and what is left must fold into one value.
"""

import re

from .. import base
from . import memory
from .codec import DIGITS, depths
from .errors import invalid_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

PAGEABLE = True

_ITEM = memory.MODULE // 54  # bytes that a decoded value takes
_STRING = re.compile(b'"[^\x01-\x1f\\\\]*?"')
_SCALAR = re.compile(rb"true|false|null|-?[01](\.0*1|\.0+)?([eE][-+]?(0*1|0+))?")


def checked(data: bytes, nesting: int) -> bytes:
    """Return the text with surrogate pairs joined. Raises ValueError unless it is JSON."""
    _require_room(3 * len(data), len(data))
    if max(data) > 0x7F:
        base.json_strings.check_utf8(data)
    shape = _shape(data, nesting)
    depth = depths.get(shape) or _depth(shape, nesting)
    if depth > nesting:
        raise invalid_request("deeper than the limit on nesting (%d)" % nesting)
    if len(shape) >= 120:
        containers, items = shape.count(b"[") + shape.count(b"{"), shape.count(b",")
        _require_room(2 * len(data) + 2 * _ITEM * containers + _ITEM * items)
    elif shape not in depths:
        if len(depths) >= (3 if memory.is_short else 10):
            depths.clear()
        depths[shape] = depth
    return base.json_strings.with_pairs_joined(data) if b"\\u" in data else data


def _require_room(size: int, largest: int = 0) -> None:
    if size > 2000 and not memory.has_gaps(size, largest):
        raise invalid_request("too large for the free memory, so nothing ran")


def _shape(data: bytes, nesting: int) -> bytes:
    if b"\\" in data:
        data = base.json_strings.without_escapes(data)
    while b"    " in data:  # indentation, before it is copied further
        data = data.replace(b"    ", b" ")
    data = _STRING.sub(b'""', data)
    if b"[" * (nesting + 1) in data:  # too deep already, which spares the copies below
        return b"[" * (nesting + 1) + b"]" * (nesting + 1)
    _require_room(3 * len(data) + _ITEM * data.count(b","))  # before many items are copied again
    if len(data) >= 64 and re.compile(rb"\d" * 64).search(data):
        raise invalid_request("a number of 64 digits or more")
    if not data.endswith(b"}"):
        data += b" "  # which ends a bare number
    return _replaced(DIGITS, b"1\\1", data)


def _replaced(pattern: "Any", new: bytes, data: bytes) -> bytes:
    """sub() in stretches that end at commas, since its output moves as it grows."""
    done, start = [], 0
    while start < len(data):
        end = data.find(b",", start + 256) + 1 or len(data)
        done.append(pattern.sub(new, data[start:end]))
        start = end
    return b"".join(done)


def _depth(shape: bytes, nesting: int) -> int:
    """Fold the innermost containers until one value is left, and count the rounds.

    `0` stands for a value, `1` for a key with its colon, and `2` for a key with its value.
    """
    rest = _replaced(_SCALAR, b"0", shape).replace(b'""', b"\xff")  # a lone quote stays
    for space in b" ", b"\n", b"\r", b"\t":
        rest = rest.replace(space, b"")
    rest = rest.replace(b"\xff:", b"1").replace(b"\xff", b"0")
    depth = 0
    while rest != b"0" and depth <= nesting:
        size = len(rest)
        rest = rest.replace(b"10", b"2")
        while b"0,0" in rest or b"2,2" in rest:
            rest = rest.replace(b"0,0", b"0").replace(b"2,2", b"2")
        for container in b"{2}", b"{}", b"[0]", b"[]":
            rest = rest.replace(container, b"3")
        rest = rest.replace(b"3", b"0")
        if len(rest) == size:
            raise ValueError
        depth += 1
    return depth
