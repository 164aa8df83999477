"""JSON out: always valid, and in blocks when it is large."""

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Iterator, Json, Message, Parts

BLOCK = 1300  # with its framing, fills one TCP segment
NOTIFICATION = b'{"jsonrpc":"2.0","method":'


def encode(value: "Any") -> bytes:
    """Compact JSON. Raises TypeError for what JSON cannot hold."""
    if type(value) is str:
        return json.dumps(value).encode()
    return json.dumps(_plain(value, 24), separators=(",", ":")).encode()


def _plain(value: "Any", depth: int) -> "Any":
    """The value with null for non-finite numbers. MicroPython would write anything at all."""
    if value is None or type(value) in (str, int, bool):
        return value
    if type(value) is float:
        return value if value - value == 0 else None
    is_dict = isinstance(value, dict)
    if not depth or not (is_dict or isinstance(value, (list, tuple))):
        raise TypeError("JSON cannot hold " + (type(value).__name__ if depth else "such depth"))
    result = value  # copied only if something changes
    for key in value if is_dict else range(len(value)):
        if type(key) not in (str, int):
            raise TypeError("JSON cannot hold a key of type " + type(key).__name__)
        item = value[key]
        if type(item) is not str and (plain := _plain(item, depth - 1)) is not item:
            if result is value:
                result = value.copy() if is_dict else list(value)
            result[key] = plain
    return result


def present(**fields: "Any") -> "Json":
    """A dict of the fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def notification(method: str, params: "Json") -> bytes:
    return b'%s"notifications/%s","params":%s}' % (NOTIFICATION, method.encode(), encode(params))


def as_parts(message: "Message") -> "Parts":
    return message if isinstance(message, list) else [message]


def blocks(message: "Message") -> "Iterator[bytes]":
    """Yield a message in blocks of at least BLOCK bytes. The last is shorter, and may be empty."""
    block = b""
    for part in as_parts(message):
        for piece in (part,) if isinstance(part, bytes) else part:
            start = 0
            while len(piece) - start > 2 * BLOCK:
                yield block + piece[start : start + BLOCK]
                block = b""
                start += BLOCK
            block += piece[start:] if start else piece
            if len(block) >= BLOCK:
                yield block
                block = b""
    yield block
