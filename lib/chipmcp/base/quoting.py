"""JSON strings that are made as they are sent, so a large value needs no large block of memory."""

import io

from .. import base
from .codec import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Callable, Iterator, Part, Parts

    Pieces = list[bytes] | Callable[[], Iterator[bytes]]

PAGEABLE = True

_CHUNK = 486  # characters


def quoted(data: "Any") -> "Part":
    """Text, escaped, or bytes, as Base64. Either may be in a content.File."""
    if isinstance(data, str):
        return encode(data) if len(data) < _CHUNK else (_text, data)
    if isinstance(data, map):  # JSON an item at a time, so the array needs no block of its own
        return _array, [item if type(item) is bytes else encode(item) for item in data]
    return base.blobs.quoted(data)


def of_pieces(pieces: "Pieces") -> "Part":
    """A JSON text, as a string."""
    return _pieces, pieces


def is_text(data: "Any") -> bool:
    return isinstance(data, (str, map)) or getattr(data, "text", False)


def resource_contents(uri: str, data: "Any", mime_type: "str | None") -> "Parts":
    key, usual = (b"text", "text/plain") if is_text(data) else (b"blob", "application/octet-stream")
    opening = b'{"uri":%s,"mimeType":%s,"%s":' % (encode(uri), encode(mime_type or usual), key)
    return [opening, quoted(data), b"}"]


def _escaped(text: str) -> bytes:
    return encode(text)[1:-1]


def _text(data: str) -> "Iterator[bytes]":
    yield b'"'
    source: "Any" = io.StringIO(data)  # shares the text, where slicing would rescan it
    while text := source.read(_CHUNK // 2):
        yield _escaped(text)
    yield b'"'


def _pieces(pieces: "Pieces") -> "Iterator[bytes]":
    yield b'"'
    for piece in pieces() if callable(pieces) else pieces:
        yield piece.replace(b"\\", b"\\\\").replace(b'"', b'\\"')  # JSON has no control characters
    yield b'"'


def _array(items: "list[bytes]") -> "Iterator[bytes]":
    yield b'"['
    for index, item in enumerate(items):
        yield (b"," if index else b"") + _escaped(item.decode())
    yield b']"'
