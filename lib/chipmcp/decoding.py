"""Strict JSON from the built-in parser.

MicroPython's `json` reads commas and colons as spaces, so `{"level":1,000}` would set a level of 1.
It also takes any depth, and leaves surrogate pairs apart. So a message is first cut down to its
shape, such as `{":1,":["]}`, and the shape is checked. Clients send few shapes, so the good ones
are remembered. Repeats over unbounded text are lazy, which keeps `re` from recursing.
"""

import json
import re

from .errors import PARSE_ERROR, invalid_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any

_PLAIN_STRING = re.compile(rb'"[\]-~ -\[]*?"')
_DIGITS = re.compile(rb"[1-9]\d*?(\D)")
_ESCAPE = re.compile(rb'\\["\\/bfnrt]|\\uHHHH'.replace(b"H", b"[0-9a-fA-F]"))
_ANY_STRING = re.compile(b'"[^\x01-\x1f\\\\]*?"')
# What MicroPython's own check of UTF-8 lets through: overlong forms, surrogates, and too high.
_LAX_UTF8 = re.compile(
    b"[\xc0\xc1\xf5-\xff]|\xe0[\x80-\x9f]|\xed[\xa0-\xbf]|\xf0[\x80-\x8f]|\xf4[\x90-\xbf]"
)
_SCALAR = re.compile(rb"true|false|null|-?[01](\.0*1|\.0+)?([eE][-+]?(0*1|0+))?")
_SURROGATES = re.compile(rb"\\u([dD][89abAB]..)\\u([dD][c-fC-F]..)|\\u[dD][89a-fA-F]..")
_MAX_DIGITS = 64

_depths: "dict[bytes, int]" = {}  # of recent good shapes


def decode(data: bytes, nesting: int) -> "Any":
    """Return the value of a JSON text in UTF-8, or raise a Rejection that names the cause."""
    try:
        skeleton = _PLAIN_STRING.sub(b'"', data)
        shape = _DIGITS.sub(b"1\\1", skeleton)
        depth = _depths.get(shape)
        if depth is None or len(skeleton) > len(shape) + _MAX_DIGITS:
            skeleton = shape = None  # they can be as large as the message
            depth = _depth(data, nesting)
            if b"\\u" in data:
                # An escaped backslash is spelt out, so that the `u` after it starts no escape.
                data = _SURROGATES.sub(_join_surrogates, data.replace(b"\\\\", rb"\u005c"))
        if depth > nesting:
            raise invalid_request("deeper than the limit on nesting (%d)" % nesting)
        return json.loads(data)
    except ValueError:
        raise invalid_request("not valid JSON in UTF-8", PARSE_ERROR)


def utf8(data: bytes) -> str:
    """Decode UTF-8 as strictly as CPython does."""
    if _LAX_UTF8.search(data):
        raise ValueError("not UTF-8")
    return data.decode()


def _depth(data: bytes, nesting: int) -> int:
    if max(data) > 0x7F and _LAX_UTF8.search(data):
        raise ValueError
    skeleton = _ANY_STRING.sub(b'"', _ESCAPE.sub(b"_", data) if b"\\" in data else data)
    if len(skeleton) > _MAX_DIGITS and b"0" * _MAX_DIGITS in re.sub(rb"\d", b"0", skeleton):
        raise invalid_request("a number of %d digits or more" % _MAX_DIGITS)
    shape = _DIGITS.sub(b"1\\1", skeleton + b" ")[:-1]
    depth = _depths.get(shape)
    if depth is None:
        depth = _reduce(shape, nesting)
        if depth <= nesting and len(shape) < 160:
            if len(_depths) == 6:
                _depths.clear()
            _depths[shape] = depth
    return depth


def _reduce(shape: bytes, nesting: int) -> int:
    """Fold the innermost containers until one value is left, and count the rounds.

    `0` stands for a value, `1` for a key with its colon, and `2` for a key with its value.
    """
    rest = _SCALAR.sub(b"0", shape)
    for space in b" ", b"\n", b"\r", b"\t":
        rest = rest.replace(space, b"")
    rest = rest.replace(b'":', b"1").replace(b'"', b"0")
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
