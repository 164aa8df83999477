"""A JSON string that is made as it is sent, so a large value needs no large block of memory."""

import binascii
import io

from ..codec import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Iterator, Parts

_CHUNK = 486  # a multiple of 3, so that the Base64 of chunks can be joined


class Quoted:
    """A part of a reply: text, escaped, or bytes, as Base64. Either may be in a content.File."""

    def __init__(self, data: "Any") -> None:
        self.text = isinstance(data, str) or getattr(data, "text", False)
        if isinstance(data, (bytearray, memoryview)):
            data = bytes(data)  # a buffer may change before it is sent
        elif not (isinstance(data, (str, bytes)) or hasattr(data, "path")):
            raise TypeError(type(data).__name__)
        self.data: "Any" = data

    def __iter__(self) -> "Iterator[bytes]":
        yield b'"'
        if isinstance(self.data, str):
            source = io.StringIO(self.data)  # shares the text, where slicing would rescan it
            while text := source.read(_CHUNK // 2):
                yield encode(text)[1:-1]
        else:
            yield from self._from_bytes()
        yield b'"'

    def _from_bytes(self) -> "Iterator[bytes]":
        position = 0
        while chunk := self._read(position):
            if self.text and len(chunk) == _CHUNK:  # leave the last character, which may be cut
                end = _CHUNK - 1
                while end > _CHUNK - 4 and chunk[end] & 0xC0 == 0x80:
                    end -= 1
                chunk = chunk[:end]
            position += len(chunk)
            if self.text:
                yield encode(chunk.decode("utf-8", "replace"))[1:-1]
            else:
                yield binascii.b2a_base64(chunk, newline=False)

    def _read(self, position: int) -> bytes:
        if isinstance(self.data, bytes):
            return self.data[position : position + _CHUNK]
        with open(self.data.path, "rb") as file:  # each time, so an abandoned reply holds none
            file.seek(position)
            return file.read(_CHUNK)


def resource_contents(uri: str, data: "Any", mime_type: "str | None") -> "Parts":
    quoted = Quoted(data)
    key, default = (b"text", "text/plain") if quoted.text else (b"blob", "application/octet-stream")
    opening = b'{"uri":%s,"mimeType":%s,"%s":' % (encode(uri), encode(mime_type or default), key)
    return [opening, encode(data) if type(data) is str and len(data) < _CHUNK else quoted, b"}"]
