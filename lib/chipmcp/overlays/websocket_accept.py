"""The server's half of the WebSocket handshake."""

from binascii import a2b_base64, b2a_base64
from hashlib import sha1

from .. import overlays

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..http.connection import Connection


def proof(key: bytes) -> bytes:
    return b2a_base64(sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest()).strip()


def response(connection: "Connection") -> bytes:
    """The response that accepts the connection's request. Raises the HttpError that refuses it."""
    from ..http.head import HttpError

    head = connection.head
    key = head.headers.get(b"sec-websocket-key", b"")
    if head.headers.get(b"sec-websocket-version") != b"13":
        reason = "This server speaks WebSocket version 13"
        raise HttpError(b"426 Upgrade Required", reason, b"Sec-WebSocket-Version: 13\r\n")
    try:
        valid = len(key) == 24 and len(a2b_base64(key)) == 16
    except ValueError:
        valid = False
    asked = b"upgrade" in head.headers.get(b"connection", b"").lower()
    if not (valid and asked and head.verb == b"GET" and head.chunks):
        raise overlays.http_refusal.bad_request("Malformed WebSocket handshake")
    if shortage := overlays.http_streams.stream_shortage(connection):
        raise overlays.http_refusal.unavailable(shortage)
    offered = [
        each.strip() for each in head.headers.get(b"sec-websocket-protocol", b"").split(b",")
    ]
    return (
        b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        b"Sec-WebSocket-Accept: %s\r\n%s\r\n"
    ) % (proof(key), b"Sec-WebSocket-Protocol: mcp\r\n" * (b"mcp" in offered))
