"""Outgoing connections: their URL, their TLS, the head of a response, and WebSocket's handshake."""

import asyncio
import errno
import os
import sys
from binascii import b2a_base64

from .. import overlays
from ..port import Link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..limits import Limits
    from ..websocket.channel import WebSocket

    # Host, port, SSLContext or None, and a request's head from its target on, less the blank line.
    Address = tuple[str, int, Any, bytes]

_HEAD_LIMIT = 8192

if TYPE_CHECKING or sys.implementation.name == "micropython":
    import socket

    def _trusting(ca: "str | None") -> "Any":
        import ssl

        if not ca:
            raise ValueError("pass ca=, the PEM file of the authority that vouches for the server")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(cafile=ca)
        return context

    async def connect(address: "Address") -> Link:
        """Failure shows at the first write. asyncio's own way leaks the socket if cancelled."""
        host, port, context, _ = address
        found = socket.getaddrinfo(host, port, 0 if ":" in host else socket.AF_INET)[0]
        raw: "Any" = socket.socket(found[0])
        try:
            raw.setblocking(False)
            raw.setsockopt(6, 1, 1)  # TCP_NODELAY
            try:
                raw.connect(found[-1])
            except OSError as error:
                if error.errno != errno.EINPROGRESS:
                    raise
            if not context:
                return Link(raw)
            link = Link(
                context.wrap_socket(raw, server_hostname=host, do_handshake_on_connect=False)
            )
            link.beneath = raw
            return link
        except BaseException:
            raw.close()
            raise

    def is_open(link: Link) -> bool:
        """Whether an idle connection can take a request."""
        try:
            return link.socket.read(1) is None
        except OSError:
            return False

else:

    def _trusting(ca: "str | None") -> "Any":
        import ssl

        return ssl.create_default_context(cafile=ca)

    async def connect(address: "Address") -> Link:
        return Link(*await asyncio.open_connection(address[0], address[1], ssl=address[2]))

    def is_open(link: Link) -> bool:
        return not (link.reader.at_eof() or link.writer.is_closing())


def is_plain(text: str) -> bool:
    return all(" " <= each <= "~" for each in text)


def address(url: str, schemes: "tuple[str, str]", ca: "str | None", token: "Any") -> "Address":
    """`schemes` are the plain one and the one with TLS. No error quotes the URL."""
    scheme, _, rest = url.strip().partition("#")[0].partition("://")
    authority = rest.partition("/")[0].partition("?")[0]
    target, secure = rest[len(authority) :], scheme.lower() == schemes[1]
    host, colon, port = authority.rpartition(":")
    if not colon or authority.endswith("]"):
        host, port = authority, "443" if secure else "80"
    sound = host and port.isdigit() and 0 < int(port) < 65536 and is_plain(rest) and " " not in rest
    if not (sound and scheme.lower() in schemes):
        raise ValueError("the URL must look like %s://host:port/path, or begin %s://" % schemes)
    if "@" in authority or not is_plain(token or ""):
        raise ValueError("give the token as token=, in printable ASCII")
    head = "%s%s HTTP/1.1\r\nHost: %s\r\n" % ("/" * (target[:1] != "/"), target, authority)
    if token:
        head += "Authorization: Bearer %s\r\n" % token
    return host.strip("[]"), int(port), _trusting(ca) if secure else None, head.encode()


async def send(link: Link, data: bytes) -> None:
    try:
        if not link.write(data):
            await link.drain()
    except ValueError as error:  # how MicroPython refuses a certificate
        raise OSError(explain(error))


async def read_head(link: Link, data: bytes = b"") -> "tuple[int, dict[bytes, bytes], bytes]":
    """A response's status, its headers by lower-case name, and the bytes that came after."""
    while (end := data.find(b"\r\n\r\n")) < 0:
        if len(data) > _HEAD_LIMIT:
            raise OSError("the response's head is larger than %d bytes" % _HEAD_LIMIT)
        if not (more := await link.receive()):
            raise OSError("the server hung up")
        data += more
    lines, headers = data[:end].split(b"\r\n"), {}
    if not (lines[0].startswith(b"HTTP/1.") and lines[0][9:12].isdigit()):
        raise OSError("the server does not speak HTTP")
    for line in lines[1:]:
        name, _, value = line.partition(b":")
        headers[name.lower()] = value.strip()
    return int(lines[0][9:12]), headers, data[end + 4 :]


async def websocket(to: "Address", limits: "Limits") -> "WebSocket":
    from ..websocket.channel import WebSocket

    key, link = b2a_base64(os.urandom(16)).strip(), await connect(to)
    try:
        await send(
            link,
            b"GET %sUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            b"Sec-WebSocket-Key: %s\r\n\r\n" % (to[3], key),
        )
        status, headers, rest = await read_head(link)
        if status != 101:
            raise OSError("refused with HTTP %d" % status)
        if headers.get(b"sec-websocket-accept") != overlays.websocket_accept.proof(key):
            raise OSError("the server does not speak WebSocket")
        return WebSocket(link, limits, True, rest)
    except BaseException:
        link.close()
        raise


def explain(error: Exception) -> str:
    return " ".join(str(error).split())[:120] or type(error).__name__
