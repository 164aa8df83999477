"""Parses the head of an HTTP/1.1 request (RFC 9112), from bytes alone."""

from .. import http
from .head import Head, HttpError, bad_request

PAGEABLE = True

_TOKEN = b"abcdefghijklmnopqrstuvwxyz0123456789-_.!#$%&'*+^`|~"
_SINGLE = (b"host", b"authorization", b"origin", b"content-type", b"last-event-id")
_LISTS = (b"content-length", b"accept", b"connection", b"transfer-encoding", b"expect", b"upgrade")
KEPT = set(_SINGLE + _LISTS + (b"mcp-protocol-version", b"mcp-method", b"mcp-name"))
_STRAY = "Lines must end in CRLF, and hold no other CR, LF or NUL"
FAMILIES = (b"mcp-", b"sec-websocket-")


def find_end(data: bytes, searched: int, limit: int, squeezed: int = 0) -> int:
    """Where the head's blank line starts, or -1. There is none before `searched`."""
    end = data.find(b"\r\n\r\n", searched)
    if (len(data) if end < 0 else end + 4) + squeezed > limit:
        raise http.long_head.too_large(limit)
    if end > 400 and (end > 2000 or data.count(b"\n", 0, end) > 100):
        http.long_head.shorten(data[:end], limit)  # for its checks
    if end < 0 and max(data.find(b"\n\n", searched), data.find(b"\n\r\n", searched)) >= 0:
        raise bad_request(_STRAY)
    return end


def parse(text: bytes) -> Head:
    """`text` runs up to the blank line."""
    lines = text.splitlines()
    # Each break must have taken two bytes. One at the very end would make up for one that did not.
    if (
        len(b"".join(lines)) + 2 * len(lines) != len(text) + 2
        or text[-1] in (10, 13)
        or b"\0" in text
    ):
        raise bad_request(_STRAY)
    if len(lines) > 1 and not lines[0]:  # a request may follow a blank line
        del lines[0]
    words = lines.pop(0).split(b" ")
    if len(words) != 3 or not (words[0].isalpha() and words[2].startswith(b"HTTP/")):
        raise bad_request("Malformed request line")
    head = Head()
    head.verb, target, protocol = words
    head.headers = headers = parse_fields(lines)
    if protocol == b"HTTP/1.0":
        head.chunks = False
    elif protocol != b"HTTP/1.1":
        raise HttpError(b"505 HTTP Version Not Supported", "This server speaks HTTP/1.1")
    if not (b"host" in headers if head.chunks else b"transfer-encoding" not in headers):
        raise bad_request("HTTP/1.1 needs Host, and HTTP/1.0 has no Transfer-Encoding")
    if not target.startswith(b"/") and b"://" in target:
        headers[b"host"], _, target = target.partition(b"://")[2].partition(b"/")
        target = b"/" + target
    head.path = target
    head.length = body_length(headers)
    wish = headers.get(b"connection", b"keep-alive")
    if not head.chunks or (wish != b"keep-alive" and b"close" in wish.lower()):
        head.close_after()
    elif head.length and len(text) < 1024 and b"expect" not in headers:
        head.text = text
    return head


def parse_fields(lines: "list[bytes]") -> "dict[bytes, bytes]":
    """The headers that matter here, by lower-case name. Repeats are joined with commas."""
    headers: "dict[bytes, bytes]" = {}
    for line in lines:
        colon = line.find(b":")
        name = line[:colon].lower()
        if name not in KEPT or colon < 1:
            is_token = name.replace(b"-", b"").isalpha() or not name.strip(_TOKEN)  # quickest first
            if colon < 1 or not is_token:
                raise bad_request("Malformed header")
            if not name.startswith(FAMILIES):
                continue
        value = line[colon + 1 :].lstrip(b" \t").rstrip(b" \t")  # strip() reads all of it
        if name in headers:
            if name in _SINGLE:
                raise bad_request("Repeated header: " + name.decode())
            value = headers[name] + b"," + value
        headers[name] = value
    if b"," in headers.get(b"mcp-protocol-version", b""):  # some clients send it twice
        headers[b"mcp-protocol-version"] = _once(headers[b"mcp-protocol-version"])
    return headers


def _once(value: bytes) -> bytes:
    """A list that only repeats one value counts as that value."""
    values = {each.strip(b" \t") for each in value.split(b",")}
    return values.pop() if len(values) == 1 else value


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
    if not declared.isdigit():
        declared = _once(declared)
        if not declared.isdigit():
            raise bad_request("Malformed Content-Length")
    if len(declared) > 9:  # ten digits are past any limit
        declared = b"0" + declared.lstrip(b"0")[:10]
    return int(declared)
