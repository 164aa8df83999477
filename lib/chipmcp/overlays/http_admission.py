"""Who may come in: everything that a request's head decides, before its body is read."""

import binascii
from builtins import len
from hashlib import sha256

from .. import heap, overlays
from ..http.head import HttpError
from ..stateless import HANDSHAKE_VERSIONS, VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..http.connection import Connection
    from ..http.head import Head
    from ..http.listener import Listener

_VERSIONS = {each.encode(): each for each in (VERSION, HANDSHAKE_VERSIONS[0])}  # the usual ones
_JSON = b"application/json"
_EVENTS = b"text/event-stream"


def admit(connection: "Connection", head: "Head") -> None:
    """Fill in the head, or raise the HttpError that refuses it."""
    listener, headers, verb = connection.listener, head.headers, head.verb
    if b"origin" in headers or not listener.digests:
        overlays.http_sites.check(listener, head)
    path, query = head.path, b""
    if path not in listener.paths:
        path, _, query = path.partition(b"?")
        head.path = path = path.rstrip(b"/") or path
    if verb == b"OPTIONS" or path not in listener.paths:
        if path not in listener.paths and not (verb == b"GET" and path in listener.pages):
            raise overlays.http_refusal.not_found("Nothing is here. The MCP endpoint is /mcp")
        if head.length != 0:
            raise overlays.http_refusal.bad_request("Unexpected body")
        head.plain = False
        return
    if listener.digests:
        _check_token(listener, head)
    kind = headers.get(b"content-type", _JSON)
    if kind != _JSON and verb == b"POST" and kind.partition(b";")[0].strip().lower() != _JSON:
        raise HttpError(b"415 Unsupported Media Type", "Send Content-Type: application/json")
    if version := headers.get(b"mcp-protocol-version"):
        head.version = _VERSIONS.get(version) or str(version, "ascii", "replace")
    session_id = headers.get(b"mcp-session-id") or (query and query.partition(b"session_id=")[2])
    if session_id and head.version != VERSION:
        overlays.session_ids.join(listener, head, session_id.partition(b"&")[0])
    head.portable = path == listener.paths[0]
    accept = headers.get(b"accept", b"")
    if not (accept.endswith(_EVENTS) or _EVENTS in accept.lower()):
        head.streams = False
    sse_only = head.session and path == listener.paths[2]
    if verb != b"POST" or sse_only or headers.get(b"mcp-method") == b"subscriptions/listen":
        head.plain = False
    others = len(listener.connections) - 1
    if (others and heap.critical) or others >= listener.server.limits.connections:
        overlays.http_crowding.make_way(connection, head)
    connection.trusted = True


def _check_token(listener: "Listener", head: "Head") -> None:
    given = head.headers.get(b"authorization", b"")
    scheme = given[:6].lower()
    if scheme == b"basic ":
        try:
            given = b"Bearer " + binascii.a2b_base64(given[6:]).partition(b":")[2]
        except ValueError:
            given = b""
    digest = sha256(given[7:].lstrip()).digest()
    if scheme not in (b"bearer", b"basic ") or given[6:7] != b" " or digest not in listener.digests:
        reason = "Send the token as `Authorization: Bearer TOKEN`, or as the password of Basic"
        raise HttpError(b"401 Unauthorized", reason, b"WWW-Authenticate: Bearer\r\n")
    if digest != listener.digests[0]:
        head.read_only = True
