"""Who may come in: everything that a request's head decides, before its body is read."""

import binascii
from hashlib import sha256

from .. import http, revisions
from ..base import memory
from .head import HttpError, bad_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .connection import Connection
    from .head import Head
    from .listener import Listener

PAGEABLE = True

_JSON = b"application/json"
_EVENTS = b"text/event-stream"


def admit(connection: "Connection", head: "Head") -> None:
    """Fill in the head, or raise the HttpError that refuses it."""
    listener, headers, verb = connection.listener, head.headers, head.verb
    if b"origin" in headers or not listener.digests:
        _check_site(listener, head)
    path, query = head.path, b""
    if path not in listener.paths:
        path, _, query = path.partition(b"?")
        head.path = path = path.rstrip(b"/") or path
    if verb == b"OPTIONS" or path not in listener.paths:  # neither needs the token
        if path not in listener.paths and not (verb == b"GET" and path in listener.pages):
            raise http.refusals.not_found("Nothing is here. The MCP endpoint is /mcp")
        if head.length != 0:
            raise bad_request("Unexpected body")
        head.plain = False
        return
    if listener.digests:
        check_token(listener, head)
    kind = headers.get(b"content-type", _JSON)
    if kind != _JSON and verb == b"POST" and kind.partition(b";")[0].strip().lower() != _JSON:
        raise HttpError(b"415 Unsupported Media Type", "Send Content-Type: application/json")
    if version := headers.get(b"mcp-protocol-version"):
        head.version = version.decode() if max(version) < 128 else "?"
    if not revisions.has_sessions(head.version):
        head.batches = False
    elif session_id := headers.get(b"mcp-session-id") or query.partition(b"session_id=")[2]:
        http.session_ids.join(listener, head, session_id.partition(b"&")[0])
        if path == listener.sse_path or b"session_id=" in query:
            head.sse_only, head.plain = True, False
    head.portable = path == b"/mcp"
    accept = headers.get(b"accept", b"")
    if not (accept.endswith(_EVENTS) or _EVENTS in accept.lower()):
        head.streams = False
    if verb != b"POST":
        head.plain = False
    if len(listener.connections) > listener.server.limits.connections and not connection.trusted:
        http.crowding.make_way(listener, head)
    if headers.get(b"mcp-method") == b"subscriptions/listen":
        http.streams.reserve(connection, head)
    if memory.is_short and head.plain and b"expect" not in headers:
        prepare_reuse(head)  # now, since by the next request this module would have to be paged in
    connection.trusted = True


def _check_site(listener: "Listener", head: "Head") -> None:
    """Keep out the web pages of other sites, also when they reach us by DNS rebinding."""
    origin = head.headers.get(b"origin")
    host = head.headers.get(b"host", b"localhost").lower()
    name = host.partition(b":")[0].rstrip(b".")
    is_own = host.startswith(b"[") or name.replace(b".", b"").isdigit() or name in listener.hosts
    if not (is_own or listener.digests):
        raise HttpError(b"403 Forbidden", "Unknown Host. Add it to the server's hosts")
    if origin is None or (is_own and origin.lower().partition(b"://")[2] == host):
        return
    if origin.lower() not in listener.origins:
        raise HttpError(b"403 Forbidden", "Foreign Origin. Add it to the server's origins")
    head.extra += (
        b"Access-Control-Allow-Origin: %s\r\nVary: Origin\r\n"
        b"Access-Control-Expose-Headers: MCP-Session-Id, MCP-Protocol-Version\r\n" % origin
    )


def check_token(listener: "Listener", head: "Head") -> None:
    scheme, _, token = head.headers.get(b"authorization", b"").partition(b" ")
    scheme = scheme.lower()
    if scheme == b"basic":
        try:
            token = binascii.a2b_base64(token).partition(b":")[2]
        except ValueError:
            token = b""
    digest = sha256(token.lstrip()).digest()
    if scheme not in (b"bearer", b"basic") or digest not in listener.digests:
        reason = "Send the token as `Authorization: Bearer TOKEN`, or as the password of Basic"
        raise HttpError(b"401 Unauthorized", reason, b"WWW-Authenticate: Bearer\r\n")
    if digest != listener.digests[0]:
        head.read_only = True


def prepare_reuse(head: "Head") -> None:
    """Cut a head's text around its length, for `Head.match`, and let go of the spent headers."""
    text, head.text = head.text + b"\r\n\r\n", b""
    lower, name, digits = text.lower(), b"\ncontent-length", b"%d" % (head.length or 0)
    start = lower.find(b"%s: %s\r" % (name, digits))
    if start >= 0 and lower.count(name) == 1:
        start += len(name) + 2
        head.text, head.after = text[:start], text[start + len(digits) :]
    mirrors = b"mcp-method", b"mcp-name", b"mcp-param-"
    head.headers = {key: head.headers[key] for key in head.headers if key.startswith(mirrors)}
