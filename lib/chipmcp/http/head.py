"""What is known of an HTTP request from its head, and the heads of responses to it.

A kept-alive client repeats its head with only Content-Length changed. `Head.match` spots that with
two comparisons, and everything that was decided about the head then holds again.
"""

from builtins import int, len

from ..request import Peer

OK = b"200 OK"
ACCEPTED = b"202 Accepted"
JSON = b"Content-Type: application/json\r\n"
_READ_OFTEN = ("session", "outbox", "read_only", "rejected", "plain", "closing", "extra")


class HttpError(Exception):
    """HttpError(status, what to tell the client, further header lines). Ends the connection."""


class Head(Peer):
    verb: bytes
    path: bytes
    headers: "dict[bytes, bytes]"  # pyright: ignore[reportIncompatibleVariableOverride]
    length: "int | None"  # None for a chunked body
    chunks = True  # the client can read a chunked response
    plain = True  # a POST whose reply goes in its response, and that takes no place for a stream
    closing = False
    extra = b""  # header lines for every response
    session_id = b""
    text = b""  # as it arrived, while it may be reused
    before = after = b""  # that text around Content-Length's value

    def match(self, data: bytes) -> int:
        """If `data` opens with this head again, take its length and return where the body is."""
        if not self.text:
            return 0
        if not self.before:  # only now, as many connections carry one request
            text, field = self.text + b"\r\n\r\n", b"\ncontent-length: %d\r" % self.length
            lower = text.lower()
            at = lower.find(field)
            if at < 0 or lower.count(b"\ncontent-length") > 1:
                self.text = b""
                return 0
            self.text = self.before = text[: at + 17]
            self.after = text[at + len(field) - 1 :]
            self.trim()
            for name in _READ_OFTEN:  # an instance's own attributes are found faster
                setattr(self, name, getattr(self, name))
        start = len(self.before)
        end = data.find(b"\r", start, start + 7)
        if end > 0 and data.startswith(self.before) and data.startswith(self.after, end):
            digits = data[start:end]
            if digits.isdigit():
                self.length = int(digits)
                return end + len(self.after)
        return 0

    def trim(self) -> None:
        """Let go of the headers that only admission needed."""
        for name in list(self.headers):
            if not (self.version and name.startswith(b"mcp-")) or name.endswith(b"session-id"):
                del self.headers[name]

    def close_after(self) -> None:
        if not self.closing:
            self.closing = True
            self.extra += b"Connection: close\r\n"

    def status(self) -> bytes:
        """For the reply that the dispatcher has just given."""
        code = self.rejected
        return b"404 Not Found" if code == -32601 else b"400 Bad Request" if code else OK

    def response(
        self, status: bytes, body: "bytes | None" = b"", headers: bytes = JSON, more: int = 0
    ) -> bytes:
        """`more` bytes will follow the body. With None for the body, the length is unknown."""
        if body is None:
            body, framing = b"", b"Transfer-Encoding: chunked\r\n\r\n" if self.chunks else b"\r\n"
        else:
            framing = b"Content-Length: %d\r\n\r\n" % (len(body) + more)
        line = b"HTTP/1.1 200 OK\r\n" if status is OK else b"HTTP/1.1 %s\r\n" % status
        return b"".join((line, headers, self.extra, framing, body))
