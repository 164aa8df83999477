"""Finds what MicroPython's JSON parser lets through: bad grammar, long numbers and depth."""

import re

from .. import heap, overlays
from ..codec import DIGITS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

_ANY_STRING = re.compile(b'"[^\x01-\x1f\\\\]*?"')
_SCALAR = re.compile(rb"true|false|null|-?[01](\.0*1|\.0+)?([eE][-+]?(0*1|0+))?")
_MAX_DIGITS = 64


def checked(data: bytes, nesting: int) -> bytes:
    """Return the text with surrogate pairs joined. Raises ValueError unless it is JSON."""
    escaped = b"\\" in data
    if max(data) > 0x7F:
        overlays.json_strings.check_utf8(data)
    skeleton = overlays.json_strings.without_escapes(data) if escaped else data
    skeleton = _ANY_STRING.sub(b'""', skeleton)
    if len(skeleton) >= _MAX_DIGITS and re.compile(rb"\d" * _MAX_DIGITS).search(skeleton):
        raise overlays.failures.invalid_request("a number of %d digits or more" % _MAX_DIGITS)
    shape = _replaced(DIGITS, b"1\\1", skeleton if skeleton[-1:] == b"}" else skeleton + b" ")
    del skeleton  # it can be as large as the message
    depth = heap.depths.get(shape) or _reduce(shape, nesting)
    if depth > nesting:
        raise overlays.failures.invalid_request("deeper than the limit on nesting (%d)" % nesting)
    if len(shape) < 120 and shape not in heap.depths:
        if len(heap.depths) >= (4 if heap.critical else 14):
            heap.depths.clear()
        heap.depths[shape] = depth
    return overlays.json_strings.with_pairs_joined(data) if escaped else data


def _replaced(pattern: "Any", replacement: bytes, text: bytes) -> bytes:
    """sub() in stretches that end at commas, since its output moves as it grows."""
    done, start = [], 0
    while start < len(text):
        end = text.find(b",", start + 256) + 1 or len(text)
        done.append(pattern.sub(replacement, text[start:end]))
        start = end
    return b"".join(done)


def _reduce(shape: bytes, nesting: int) -> int:
    """Fold the innermost containers until one value is left, and count the rounds.

    `0` stands for a value, `1` for a key with its colon, and `2` for a key with its value.
    """
    if b"[" * (nesting + 1) in shape:  # spares the copies below
        return nesting + 1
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
