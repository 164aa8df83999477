"""Finds what MicroPython lets through in a JSON string: bad escapes, control bytes and UTF-8."""

import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any

# Compiled on use, since they are rare. Never by re.sub(): a collection would free them mid-call.
_ESCAPE = rb'\\["\\/bfnrt]|\\uHHHH'.replace(b"H", b"[0-9a-fA-F]")
_SURROGATES = rb"\\u([dD][89abAB]..)\\u([dD][c-fC-F]..)|\\u[dD][89a-fA-F].."
# What MicroPython's own check of UTF-8 lets through: overlong forms, surrogates, and too high.
_LAX_UTF8 = b"[\xc0\xc1\xf5-\xff]|\xe0[\x80-\x9f]|\xed[\xa0-\xbf]|\xf0[\x80-\x8f]|\xf4[\x90-\xbf]"


def text(inside: bytes) -> str:
    """Decode a stretch from between a string's quotes, or raise ValueError."""
    # As one long integer, all bytes are tested at once for being under 0x20, and over 0x7F.
    value, spaces = int.from_bytes(inside, "big"), int.from_bytes(b" " * len(inside), "big")
    if (value | value >> 1 | value >> 2) & spaces != spaces:
        raise ValueError
    if value & spaces << 2:
        check_utf8(inside)
    if b"\\" not in inside:
        return inside.decode()
    if b"\\" in without_escapes(inside):
        raise ValueError
    return json.loads(b'"' + with_pairs_joined(inside) + b'"')


def check_utf8(data: bytes) -> None:
    """With the check that decoding makes, this is as strict as CPython."""
    if re.compile(_LAX_UTF8).search(data):
        raise ValueError


def without_escapes(data: bytes) -> bytes:
    """Any backslash that is left starts a bad escape."""
    return re.compile(_ESCAPE).sub(b"_", data)


def with_pairs_joined(data: bytes) -> bytes:
    """MicroPython would read the two escapes of a surrogate pair as two characters."""
    if b"\\u" not in data:
        return data
    # An escaped backslash is spelt out, so that a `u` after it starts no escape.
    return re.compile(_SURROGATES).sub(_character, data.replace(b"\\\\", rb"\u005c"))


def _character(match: "Any") -> bytes:
    if match.group(1):
        high, low = int(match.group(1), 16), int(match.group(2), 16)
        return chr(0x10000 + (high - 0xD800 << 10) + low - 0xDC00).encode()
    return "\ufffd".encode()  # half a pair is no character
