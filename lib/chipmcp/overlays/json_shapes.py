"""Finds what MicroPython's JSON parser lets through: bad grammar, escapes, UTF-8 and depth."""

import re

from .. import overlays
from ..codec import DIGITS, depths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

# Rare patterns are compiled on use. Never by re.sub(): a collection would free them mid-call.
_ESCAPE = rb'\\["\\/bfnrt]|\\uHHHH'.replace(b"H", b"[0-9a-fA-F]")
_ANY_STRING = re.compile(b'"[^\x01-\x1f\\\\]*?"')
# What MicroPython's own check of UTF-8 lets through: overlong forms, surrogates, and too high.
_LAX_UTF8 = b"[\xc0\xc1\xf5-\xff]|\xe0[\x80-\x9f]|\xed[\xa0-\xbf]|\xf0[\x80-\x8f]|\xf4[\x90-\xbf]"
_SCALAR = re.compile(rb"true|false|null|-?[01](\.0*1|\.0+)?([eE][-+]?(0*1|0+))?")
_SURROGATES = rb"\\u([dD][89abAB]..)\\u([dD][c-fC-F]..)|\\u[dD][89a-fA-F].."
_MAX_DIGITS = 64


def checked(data: bytes, nesting: int) -> bytes:
    """Return the text with surrogate pairs joined. Raises ValueError unless it is JSON."""
    escaped = b"\\" in data
    if max(data) > 0x7F:
        check_utf8(data)
    skeleton = _ANY_STRING.sub(b'""', re.compile(_ESCAPE).sub(b"_", data) if escaped else data)
    if len(skeleton) >= _MAX_DIGITS and re.compile(rb"\d" * _MAX_DIGITS).search(skeleton):
        raise overlays.failures.invalid_request("a number of %d digits or more" % _MAX_DIGITS)
    shape = _replaced(DIGITS, b"1\\1", skeleton if skeleton[-1:] == b"}" else skeleton + b" ")
    del skeleton  # it can be as large as the message
    depth = depths.get(shape) or _reduce(shape, nesting)
    if depth > nesting:
        raise overlays.failures.invalid_request("deeper than the limit on nesting (%d)" % nesting)
    if len(shape) < 120 and shape not in depths:
        if len(depths) == 14:
            depths.clear()
        depths[shape] = depth
    if escaped and b"\\u" in data:
        # An escaped backslash is spelt out, so that a `u` after it starts no escape.
        return re.compile(_SURROGATES).sub(_join_surrogates, data.replace(b"\\\\", rb"\u005c"))
    return data


def _replaced(pattern: "Any", replacement: bytes, text: bytes) -> bytes:
    """sub() in stretches that end at commas, since its output moves as it grows."""
    done, start = [], 0
    while start < len(text):
        end = text.find(b",", start + 256) + 1 or len(text)
        done.append(pattern.sub(replacement, text[start:end]))
        start = end
    return b"".join(done)


def check_utf8(data: bytes) -> None:
    """With the check that decoding makes, this is as strict as CPython."""
    if re.compile(_LAX_UTF8).search(data):
        raise ValueError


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


def _join_surrogates(match: "Any") -> bytes:
    if match.group(1):
        high, low = int(match.group(1), 16), int(match.group(2), 16)
        return chr(0x10000 + (high - 0xD800 << 10) + low - 0xDC00).encode()
    return "\ufffd".encode()  # half a pair is no character
