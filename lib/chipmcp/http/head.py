"""The head of an HTTP/1.1 request (RFC 9112), parsed from bytes alone.

A kept-alive client repeats its head with only Content-Length changed. `Head.match` spots that with
two comparisons, and everything that was decided about the head then holds again.
"""

from ..peer import Peer

_TOKEN = b"-etncoasirplgdhumfwkyxvbjqz0123456789_.!#$%&'*+^`|~"  # commonest first, for strip()
_SINGLE = (b"host", b"authorization", b"origin", b"content-type", b"last-event-id")
_LISTS = (b"content-length", b"accept", b"connection", b"transfer-encoding", b"expect", b"upgrade")
_KEPT = set(_SINGLE + _LISTS)


class HttpError(Exception):
    """HttpError(status line, what to tell the client, further header lines). Ends a connection."""


def bad_request(reason: str) -> HttpError:
    return HttpError(b"400 Bad Request", reason)


def too_large(name: str, limit: int) -> HttpError:
    status = b"431 Request Header Fields Too Large" if name == "head" else b"413 Content Too Large"
    return HttpError(status, "Larger than the limit on %s (%d bytes)" % (name, limit))


def parse_fields(lines: "list[bytes]") -> "dict[bytes, bytes]":
    """The headers that matter here, by lower-case name. Repeats are joined with commas."""
    headers: "dict[bytes, bytes]" = {}
    for line in lines:
        name, colon, value = line.partition(b":")
        name = name.lower()
        if not (colon and name and (name in _KEPT or not name.strip(_TOKEN))):
            raise bad_request("Malformed header")
        if name in _KEPT or name.startswith((b"mcp-", b"sec-websocket-")):
            value = value.strip(b" \t")
            if name in headers:
                if name in _SINGLE:
                    raise bad_request("Repeated header: " + name.decode())
                value = headers[name] + b"," + value
            headers[name] = value
    return headers


def body_length(headers: "dict[bytes, bytes]") -> "int | None":
    """The declared length, or None for a chunked body."""
    declared = headers.get(b"content-length")
    if (coding := headers.get(b"transfer-encoding")) is not None:
        if declared is not None:
            raise bad_request("Both Content-Length and Transfer-Encoding")
        if coding.lower() != b"chunked":
            raise HttpError(b"501 Not Implemented", "The only Transfer-Encoding here is chunked")
        return None
    if declared is None:
        return 0
    if b"," in declared and len({each.strip() for each in declared.split(b",")}) == 1:
        declared = declared.split(b",")[0].strip()
    if not declared.isdigit():
        raise bad_request("Malformed Content-Length")
    return int(declared.lstrip(b"0")[:10] or b"0")  # ten digits are past any limit


class Head(Peer):
    extra = b""  # header lines for every response to it
    closing = False
    query = b""
    before = b""  # the bytes before Content-Length's value; empty unless the head can be reused
    session_id = b""

    def __init__(self, text: bytes) -> None:
        """`text` runs up to the blank line."""
        lines = text.split(b"\r\n")
        if not text.count(b"\r") == text.count(b"\n") == len(lines) - 1 or b"\0" in text:
            raise bad_request("Stray CR, LF or NUL")
        words = lines.pop(0).split(b" ")
        if len(words) != 3 or not (words[0].isalpha() and words[2].startswith(b"HTTP/")):
            raise bad_request("Malformed request line")
        self.verb, target, protocol = words
        if protocol not in (b"HTTP/1.1", b"HTTP/1.0"):
            raise HttpError(b"505 HTTP Version Not Supported", "This server speaks HTTP/1.1")
        self.headers = self.fields = headers = parse_fields(lines)
        self.chunks = protocol == b"HTTP/1.1"  # the client can read a chunked response
        if not (b"host" in headers if self.chunks else b"transfer-encoding" not in headers):
            raise bad_request("HTTP/1.1 needs Host, and HTTP/1.0 has no Transfer-Encoding")
        if not target.startswith(b"/") and b"://" in target:
            headers[b"host"], _, target = target.partition(b"://")[2].partition(b"/")
            target = b"/" + target
        self.path, _, query = target.partition(b"?")
        if query:
            self.query = query
        self.length = body_length(headers)
        if not self.chunks or b"close" in headers.get(b"connection", b"").lower():
            self.close_after()

    def close_after(self) -> None:
        if not self.closing:
            self.closing = True
            self.extra += b"Connection: close\r\n"

    def status(self) -> bytes:
        """The status for the reply that the dispatcher has just given."""
        code, self.rejected = self.rejected, 0
        return b"404 Not Found" if code == -32601 else b"400 Bad Request" if code else b"200 OK"

    def remember(self, text: bytes) -> None:
        """Let match() recognise this head from now on."""
        if self.length and len(text) < 1024 and b"expect" not in self.fields:
            field = b"\r\ncontent-length: %d\r\n" % self.length
            text += b"\r\n\r\n"
            at = text.lower().find(field)
            if at > 0 and b"," not in self.fields[b"content-length"]:
                self.before, self.after = text[: at + 18], text[at + len(field) - 2 :]

    def match(self, data: bytes) -> int:
        """If `data` opens with this head again, take its length and return where the body starts."""
        before = self.before
        if before and data.startswith(before):
            start = len(before)
            end = data.find(b"\r", start, start + 7)
            digits = data[start:end]
            if end > 0 and digits.isdigit() and data.startswith(self.after, end):
                self.length = int(digits)
                return end + len(self.after)
        return 0
