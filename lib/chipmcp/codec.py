"""JSON in and out: strict on the way in, always valid on the way out, and in blocks when large.

MicroPython's `json` reads commas and colons as spaces, so `{"level":1,000}` would set a level of 1.
So a message is first cut down to its shape, such as `{"":1,"":[""]}`. Clients send few shapes, and
the good ones are remembered. The patterns repeat lazily, which keeps `re` from recursing.
"""

import json
import re
from builtins import len, str, type

from . import overlays
from .heap import depths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Iterator, Json, Message, Parts

BLOCK = 1300  # with its framing, fills one TCP segment
LONG = 1400  # bytes from which a message is taken in pieces
DIGITS = re.compile(rb"[1-9]\d*?(\D)")
# MicroPython takes an escape at the end of a range for the backslash, so none stands there.
PLAIN_STRING = re.compile(rb'"[a-~ -Z_\[\]^`]*?"')


def decode(data: bytes, nesting: int, batch: int = 1 << 29) -> "Any":
    """Return the value of a JSON text in UTF-8, or raise an McpError that names the cause."""
    try:
        if len(data) > LONG:
            return overlays.long_text.decode(data, nesting, batch)
        skeleton = PLAIN_STRING.sub(b'""', data)
        shape = DIGITS.sub(b"1\\1", skeleton)
        if depths.get(shape, 999) <= nesting and len(skeleton) < len(shape) + 60:
            return json.loads(data)
        return json.loads(overlays.json_shapes.checked(data, nesting))
    except ValueError:
        raise overlays.failures.unparsable()


def encode(value: "Any") -> bytes:
    """Compact JSON. Raises TypeError for what JSON cannot hold."""
    if type(value) is str:
        return json.dumps(value).encode()
    if type(value) is int:
        return b"%d" % value
    return json.dumps(overlays.json_values.plain(value, 24), separators=(",", ":")).encode()


def present(**fields: "Any") -> "Json":
    """A dict of the fields that are not None."""
    for name in list(fields):
        if fields[name] is None:
            del fields[name]
    return fields


def as_parts(message: "Message") -> "Parts":
    return message if isinstance(message, list) else [message]


def blocks(message: "Message", size: int = BLOCK) -> "Iterator[bytes]":
    """Yield a message in blocks of that size. The last is shorter, and may be empty."""
    held, room = [], size
    for part in as_parts(message):
        pieces: "Any" = (part,) if type(part) is bytes else part
        if type(part) is tuple:
            pieces = getattr(overlays, part[0]).pieces(*part[1:])
        for piece in pieces:
            start = 0
            while len(piece) - start >= room:
                held.append(piece[start : start + room])
                yield b"".join(held)
                held, start, room = [], start + room, size
            held.append(piece[start:] if start else piece)
            room -= len(piece) - start
    yield b"".join(held)
