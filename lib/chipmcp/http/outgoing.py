"""The calling side of HTTP, for the client and for dial-out: a URL, and the head of a response."""

from ..base.outgoing import trusting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..base.sockets import Link
    from ..hints import Any

_HEAD_LIMIT = 8192
_LINE_LIMIT = 1500


class Address:
    def __init__(
        self, url: str, schemes: "tuple[str, str]", ca: "str | None", token: "str | None"
    ) -> None:
        """`schemes` are the plain one and the one with TLS. No error quotes the URL."""
        scheme, _, rest = url.strip().partition("#")[0].partition("://")
        authority = rest.partition("/")[0].partition("?")[0]
        target, secure = rest[len(authority) :], scheme.lower() == schemes[1]
        host, colon, port = authority.rpartition(":")
        if not colon or authority.endswith("]"):
            host, port = authority, "443" if secure else "80"
        has_port = port.isdigit() and 0 < int(port) < 65536
        if not (host and has_port and scheme.lower() in schemes and is_plain(rest)) or " " in rest:
            raise ValueError("the URL must look like %s://host:port/path, or begin %s://" % schemes)
        if "@" in authority or not is_plain(token or ""):
            raise ValueError("give the token as token=, in printable ASCII")
        head = "%s HTTP/1.1\r\nHost: %s\r\n" % (
            target if target[:1] == "/" else "/" + target,
            authority,
        )
        if token:
            head += "Authorization: Bearer %s\r\n" % token
        self.host, self.port = host.strip("[]"), int(port)
        self.ssl: "Any" = trusting(ca) if secure else None
        self.head = head.encode()  # of a request, from its target on, less the blank line


def is_plain(text: str) -> bool:
    return all(" " <= each <= "~" for each in text)


async def send(link: "Link", data: bytes) -> None:
    try:
        if not link.write(data):
            await link.drain()
    except ValueError as error:  # how MicroPython refuses a certificate
        raise OSError(explain(error))


async def read_head(link: "Link", data: bytes = b"") -> "tuple[int, dict[bytes, bytes], bytes]":
    """A response's status, its headers by lower-case name, and the bytes that came after."""
    status, headers, size = 0, {}, len(data)
    while True:
        line, is_whole, rest = data.partition(b"\r\n")
        if not is_whole:
            if size > _HEAD_LIMIT:
                raise OSError("the response's head is larger than %d bytes" % _HEAD_LIMIT)
            if not (more := await link.receive()):
                raise OSError("the server hung up")
            # A long line loses its middle, so that a head needs no large block.
            rest, size = data[:_LINE_LIMIT] + data[_LINE_LIMIT:][-1:] + more, size + len(more)
        elif not status:
            if not (line.startswith(b"HTTP/1.") and line[9:12].isdigit()):
                raise OSError("the server does not speak HTTP")
            status = int(line[9:12])
        elif line:
            name, _, value = line.partition(b":")
            headers[name.lower()] = value.strip()
        else:
            return status, headers, rest
        data = rest


def explain(error: Exception) -> str:
    return " ".join(str(error).split())[:120] or type(error).__name__
