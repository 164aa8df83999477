"""JSON strings that are made as they are sent, so a large value needs no large block of memory."""

import binascii
import io

from .. import heap
from ..codec import encode
from ..port import free_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Iterator, Part, Parts

_CHUNK = 486  # a multiple of 3, so that the Base64 of chunks can be joined


def quoted(data: "Any") -> "Part":
    """Text, escaped, or bytes, as Base64. Either may be in a content.File."""
    if isinstance(data, map):  # JSON an item at a time, so the array needs no block of its own
        return ("quoting", [encode(item) for item in data])
    if isinstance(data, (bytearray, memoryview)) and len(data) * 4 < free_memory():
        data = bytes(data)  # where there is room, since a buffer may change before it is sent
    elif not (isinstance(data, (str, bytes, bytearray, memoryview)) or hasattr(data, "path")):
        raise TypeError(type(data).__name__)
    short = isinstance(data, str) and len(data) < (_CHUNK if heap.tight else 1300)
    return encode(data) if short else ("quoting", data)


def is_text(data: "Any") -> bool:
    return isinstance(data, (str, map)) or getattr(data, "text", False)


def resource_contents(uri: str, data: "Any", mime_type: "str | None") -> "Parts":
    key, usual = (b"text", "text/plain") if is_text(data) else (b"blob", "application/octet-stream")
    opening = b'{"uri":%s,"mimeType":%s,"%s":' % (encode(uri), encode(mime_type or usual), key)
    return [opening, quoted(data), b"}"]


def pieces(data: "Any") -> "Iterator[bytes]":
    yield b'"'
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield (b"," if index else b"[") + encode(item.decode())[1:-1]
        yield b"]" if data else b"[]"
    elif isinstance(data, str):
        source: "Any" = io.StringIO(data)  # shares the text, where slicing would rescan it
        while text := source.read(_CHUNK // 2):
            yield encode(text)[1:-1]
    else:
        position = 0
        while chunk := _read(data, position):
            position += len(chunk)
            if is_text(data):
                yield encode(chunk.decode("utf-8", "replace"))[1:-1]
            else:
                yield binascii.b2a_base64(chunk, newline=False)
    yield b'"'


def _read(data: "Any", position: int) -> bytes:
    if not hasattr(data, "path"):
        return data[position : position + _CHUNK]
    with open(data.path, "rb") as file:  # each time, so an abandoned reply holds none
        file.seek(position)
        chunk = file.read(_CHUNK)
    end = len(chunk)
    if data.text and end == _CHUNK:  # leave the last character, which may be cut
        end -= 1
        while end > _CHUNK - 4 and chunk[end] & 0xC0 == 0x80:
            end -= 1
    return chunk[:end]
