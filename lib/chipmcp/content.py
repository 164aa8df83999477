"""Images, sound, files and links in results. Large ones are encoded as they are sent."""

import binascii
import io
import os

from .codec import as_parts, encode, present
from .errors import ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Iterator, Json, Parts, Sequence
    from .request import Request


class File:
    """A file that is sent without being held in RAM. A text file must be UTF-8."""

    def __init__(self, path: str, text: bool = False) -> None:
        os.stat(path)  # a missing file fails in the handler, not halfway through the reply
        self.path = path
        self.text = text


class _Quoted:
    """The inside of a JSON string: escaped text, or Base64."""

    def __init__(self, data: "Any") -> None:
        self.text = data.text if isinstance(data, File) else isinstance(data, str)
        # A buffer may change before it is sent, so only bytes are used as they are.
        self.data = data if isinstance(data, (File, bytes)) else _as_bytes(data)

    def __iter__(self) -> "Iterator[bytes]":
        data, position, chunk = self.data, 0, b"."
        while chunk:
            # Opened for each chunk: a reply that is abandoned halfway then leaves no file open.
            source: "Any" = open(data.path, "rb") if isinstance(data, File) else io.BytesIO(data)
            with source:
                source.seek(position)
                chunk = source.read(972)
            if self.text:
                if len(chunk) == 972:  # leave the last character, which may be cut
                    end = 971
                    while end > 968 and chunk[end] & 0xC0 == 0x80:
                        end -= 1
                    chunk = chunk[:end]
                yield encode(chunk.decode("utf-8", "replace"))[1:-1]
            else:
                yield binascii.b2a_base64(chunk, newline=False)
            position += len(chunk)


def _as_bytes(data: "Any") -> bytes:
    if not isinstance(data, (str, bytearray, memoryview)):
        raise ToolError("The result cannot be sent: it holds %s." % type(data).__name__)
    return data.encode() if isinstance(data, str) else bytes(data)


def _holding(fields: "Json", key: bytes, data: _Quoted) -> "Parts":
    return [b'%s,"%s":"' % (encode(fields)[:-1], key), data, b'"}']


def resource_contents(uri: str, data: "Any", mime_type: "str | None") -> "Parts":
    quoted = _Quoted(data)
    default = "text/plain" if quoted.text else "application/octet-stream"
    fields = {"uri": uri, "mimeType": mime_type or default}
    return _holding(fields, b"text" if quoted.text else b"blob", quoted)


class Content:
    since = ""  # the first revision that has this kind of block
    instead = ""  # what older clients get
    parts: "Parts"

    def as_block(self, request: "Request") -> "Parts":
        session = request.peer.session
        version = session.version if session else request.peer.version
        if request.modern or not version or version >= self.since:
            return self.parts
        return _text(self.instead)

    def as_result(self, request: "Request", items: "Sequence[Any]") -> "Parts":
        """A tool's result from items that include this one. Tools need not import this module."""
        parts: "Parts" = []
        for item in items:
            parts.append(b"," if parts else b'"content":[')
            parts += item.as_block(request) if isinstance(item, Content) else _text(item)
        return parts + [b"]"]


class Image(Content):
    kind = "image"

    def __init__(self, data: "bytes | File", mime_type: str) -> None:
        quoted = _Quoted(data)
        if quoted.text:
            raise TypeError("%s data must be bytes or a binary File" % self.kind)
        self.parts = _holding({"type": self.kind, "mimeType": mime_type}, b"data", quoted)


class Audio(Image):
    kind = "audio"
    since = "2025-03-26"
    instead = "(Audio, which this client's protocol revision cannot carry.)"


class Embedded(Content):
    def __init__(
        self, uri: str, data: "str | bytes | File", mime_type: "str | None" = None
    ) -> None:
        contents = resource_contents(uri, data, mime_type)
        self.parts = [b'{"type":"resource","resource":'] + contents + [b"}"]


class Link(Content):
    since = "2025-06-18"

    def __init__(self, uri: str, name: str, mime_type: "str | None" = None) -> None:
        self.instead = "%s: %s" % (name, uri)
        self.parts = as_parts(
            encode(present(type="resource_link", uri=uri, name=name, mimeType=mime_type))
        )


def _text(value: "Any") -> "Parts":
    text = value if isinstance(value, str) else encode(value).decode()
    return _holding({"type": "text"}, b"text", _Quoted(text))
