"""Bytes and files as JSON strings, which are made as they are sent."""

import binascii

from . import memory
from .codec import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Iterator, Part

PAGEABLE = True


def quoted(data: "Any") -> "Part":
    if isinstance(data, (bytearray, memoryview)):
        # A buffer may change before it is sent. Twice its size makes one free block likely.
        return _binary, bytes(data) if memory.has_room(2 * len(data)) else data
    if isinstance(data, bytes):
        return _binary, data
    if hasattr(data, "path"):
        return _file, data.path, data.text
    raise TypeError(type(data).__name__)


def _chunk_size() -> int:
    """A multiple of 3, so that the Base64 of chunks can be joined. That fits in half a block."""
    return memory.block_size // 8 * 3


def _binary(data: bytes) -> "Iterator[bytes]":
    yield b'"'
    size = _chunk_size()
    for start in range(0, len(data), size):
        yield binascii.b2a_base64(data[start : start + size], newline=False)
    yield b'"'


def _file(path: str, text: bool) -> "Iterator[bytes]":
    with open(path, "rb") as file:
        yield b'"'
        rest, size = b"", _chunk_size()
        while chunk := rest + file.read(size - len(rest)):
            if not text:
                yield binascii.b2a_base64(chunk, newline=False)
                continue
            end = len(chunk)
            if end == size:  # its last character may be cut, so that waits for the next chunk
                end -= 1
                while end > size - 4 and chunk[end] & 0xC0 == 0x80:
                    end -= 1
            rest = chunk[end:]
            yield encode(_repaired(chunk[:end]))[1:-1]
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
