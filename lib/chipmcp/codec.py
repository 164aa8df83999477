"""JSON in and out: strict on the way in, always valid on the way out, and in blocks when large.

MicroPython's `json` reads commas and colons as spaces, so `{"level":1,000}` would set a level of 1.
So a message is first cut down to its shape, such as `{":1,":["]}`. Clients send few shapes, and
the good ones are remembered. The patterns repeat lazily, which keeps `re` from recursing.
"""

import json
import re

from . import overlays

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Iterator, Json, Message, Parts

BLOCK = 1300  # with its framing, fills one TCP segment
DIGITS = re.compile(rb"[1-9]\d*?(\D)")
_PLAIN_STRING = re.compile(rb'"[\]-~ -\[]*?"')

depths: "dict[bytes, int]" = {}  # of the good shapes


def decode(data: bytes, nesting: int) -> "Any":
    """Return the value of a JSON text in UTF-8, or raise an McpError that names the cause."""
    try:
        if len(data) < 1024:
            skeleton = _PLAIN_STRING.sub(b'"', data)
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
    return json.dumps(_plain(value, 24), separators=(",", ":")).encode()


def _plain(value: "Any", depth: int) -> "Any":
    """The value with null for non-finite numbers. MicroPython would write anything at all."""
    kind = type(value)
    if kind is int or kind is str or kind is bool or value is None:
        return value
    if kind is float:
        return value if value - value == 0 else None
    is_dict = isinstance(value, dict)
    if not depth or not (is_dict or isinstance(value, (list, tuple))):
        raise TypeError(kind.__name__)
    result = value  # copied only if something changes
    for key in value if is_dict else range(len(value)):
        if type(key) is not str and type(key) is not int:
            raise TypeError(type(key).__name__)
        item = value[key]
        if type(item) is not str and (plain := _plain(item, depth - 1)) is not item:
            if result is value:
                result = value.copy() if is_dict else list(value)
            result[key] = plain
    return result


def present(**fields: "Any") -> "Json":
    """A dict of the fields that are not None."""
    for name in list(fields):
        if fields[name] is None:
            del fields[name]
    return fields


def as_parts(message: "Message") -> "Parts":
    return message if isinstance(message, list) else [message]


def blocks(message: "Message") -> "Iterator[bytes]":
    """Yield a message in blocks of BLOCK bytes. The last is shorter, and may be empty."""
    held, size = [], 0
    for part in as_parts(message):
        for piece in (part,) if type(part) is bytes else part:
            start = 0
            while size + len(piece) - start >= BLOCK:
                held.append(piece[start : start + BLOCK - size])
                yield b"".join(held)
                start += BLOCK - size
                held, size = [], 0
            held.append(piece[start:] if start else piece)
            size += len(piece) - start
    yield b"".join(held)
