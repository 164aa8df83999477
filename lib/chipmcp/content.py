"""Images, sound, files and links in results. Large ones are encoded as they are sent."""

import os

from . import overlays
from .codec import as_parts, encode, present

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Json, Parts, Sequence
    from .request import Request


class File:
    """A file that is sent without being held in RAM. A text file must be UTF-8."""

    def __init__(self, path: str, text: bool = False) -> None:
        os.stat(path)  # a missing file fails in the handler, not halfway through the reply
        self.path = path
        self.text = text


def _holding(fields: "Json", key: bytes, data: "Any") -> "Parts":
    return [b'%s,"%s":' % (encode(fields)[:-1], key), overlays.quoting.quoted(data), b"}"]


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
        if overlays.quoting.is_text(data):
            raise TypeError("%s data must be bytes or a binary File" % self.kind)
        self.parts = _holding({"type": self.kind, "mimeType": mime_type}, b"data", data)


class Audio(Image):
    kind = "audio"
    since = "2025-03-26"
    instead = "(Audio, which this client's protocol revision cannot carry.)"


class Embedded(Content):
    def __init__(
        self, uri: str, data: "str | bytes | File", mime_type: "str | None" = None
    ) -> None:
        contents = overlays.quoting.resource_contents(uri, data, mime_type)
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
    return _holding({"type": "text"}, b"text", text)
