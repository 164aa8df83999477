"""JSON strings that are made as they are sent, so a large value needs no large block of memory."""

import binascii
import io

from . import memory
from .codec import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Callable, Iterator, Part, Parts

PAGEABLE = True

_CHUNK = 486  # a multiple of 3, so that the Base64 of chunks can be joined


def quoted(data: "Any") -> "Part":
    """Text, escaped, or bytes, as Base64. Either may be in a content.File."""
    if isinstance(data, str):
        return encode(data) if len(data) < _CHUNK else (_text, data)
    if isinstance(data, map):  # JSON an item at a time, so the array needs no block of its own
        return _array, [encode(item) for item in data]
    if isinstance(data, (bytearray, memoryview)):
        # A buffer may change before it is sent. Twice its size makes one free block likely.
        return _binary, bytes(data) if memory.has_room(2 * len(data)) else data
    if isinstance(data, bytes):
        return _binary, data
    if hasattr(data, "path"):
        return _file, data.path, data.text
    raise TypeError(type(data).__name__)


def of_pieces(pieces: "Callable[[], Iterator[bytes]]") -> "Part":
    """The JSON text that a generator function yields, as a string."""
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


def _pieces(pieces: "Callable[[], Iterator[bytes]]") -> "Iterator[bytes]":
    yield b'"'
    for piece in pieces():
        yield piece.replace(b"\\", b"\\\\").replace(b'"', b'\\"')  # JSON has no control characters
    yield b'"'


def _array(items: "list[bytes]") -> "Iterator[bytes]":
    yield b'"['
    for index, item in enumerate(items):
        yield (b"," if index else b"") + _escaped(item.decode())
    yield b']"'


def _binary(data: bytes) -> "Iterator[bytes]":
    yield b'"'
    for start in range(0, len(data), _CHUNK):
        yield binascii.b2a_base64(data[start : start + _CHUNK], newline=False)
    yield b'"'


def _file(path: str, text: bool) -> "Iterator[bytes]":
    with open(path, "rb") as file:
        yield b'"'
        rest = b""
        while chunk := rest + file.read(_CHUNK - len(rest)):
            if not text:
                yield binascii.b2a_base64(chunk, newline=False)
                continue
            end = len(chunk)
            if end == _CHUNK:  # its last character may be cut, so that waits for the next chunk
                end -= 1
                while end > _CHUNK - 4 and chunk[end] & 0xC0 == 0x80:
                    end -= 1
            rest = chunk[end:]
            yield _escaped(_repaired(chunk[:end]))
    yield b'"'


def _repaired(data: bytes) -> str:
    """With U+FFFD for what is not UTF-8. MicroPython 1.28's decode() takes no error handler."""
    try:
        return data.decode()
    except UnicodeError:
        text, start = "", 0
    while start < len(data):
        size = 1 + (data[start] >= 0xC0) + (data[start] >= 0xE0) + (data[start] >= 0xF0)
        try:
            text += data[start : start + size].decode()
        except UnicodeError:
            text, size = text + "\ufffd", 1
        start += size
    return text
