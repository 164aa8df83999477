"""Routes everything but a plain POST: streams, DELETE, preflights, pages and upgrades."""

from .. import overlays
from ..dispatcher import handle
from ..http.head import ACCEPTED, OK
from ..stateless import HANDSHAKE_VERSIONS, VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..http.connection import Connection
    from ..http.head import Head
    from ..server import Server


def respond(connection: "Connection", head: "Head", body: bytes) -> "Any":
    listener, verb = connection.listener, head.verb
    if head.path not in listener.paths:
        from ..http.pages import send_page

        return send_page(connection, *listener.pages[head.path])
    if verb == b"OPTIONS":
        return head.response(OK, headers=_preflight(listener.server))
    if verb == b"POST":
        return (
            _post_to_stream(listener.server, head, body)
            if head.session
            else overlays.http_streams.listen(connection, head, body)
        )
    if listener.upgrade and head.headers.get(b"upgrade", b"").lower() == b"websocket":
        return listener.upgrade(connection, head)
    if head.version == VERSION or not listener.server.live or verb not in (b"GET", b"DELETE"):
        raise overlays.http_refusal.not_allowed("POST a JSON-RPC message")
    if head.version not in HANDSHAKE_VERSIONS:
        raise overlays.http_refusal.bad_request("Unsupported MCP-Protocol-Version")
    if verb == b"GET":
        return overlays.http_streams.open_stream(connection, head)
    if not head.session:
        raise overlays.http_refusal.bad_request("DELETE needs MCP-Session-Id")
    overlays.session_ids.revoke(listener, head.session)
    overlays.sessions.end(listener.server, head.session)
    return head.response(OK, headers=b"")


def _preflight(server: "Server") -> bytes:
    names = [b"Authorization, Content-Type, Last-Event-ID, MCP-Protocol-Version, MCP-Session-Id"]
    names += [header for tool in server.catalogs["tools"].entries for header, _ in tool.mirrored]
    return (
        b"Access-Control-Allow-Methods: GET, POST, DELETE\r\nAccess-Control-Max-Age: 600\r\n"
        b"Access-Control-Allow-Headers: %s, Mcp-Method, Mcp-Name\r\n" % b", ".join(names)
    )


def _post_to_stream(server: "Server", head: "Head", body: bytes) -> bytes:
    """The SSE-only transport: whatever comes of a POST goes to the session's stream."""
    stream = head.outbox = head.session.stream if head.session else None
    if not stream:
        raise overlays.http_refusal.not_found("The session has no stream. Open one with GET")
    if stream.full() and stream.count - stream.cursor > 1:
        raise overlays.http_refusal.unavailable("Unread replies fill the limit on queued_bytes")
    head.streams, head.crowded = True, False
    reply = handle(server, head, body)
    if isinstance(reply, (bytes, list)):
        stream.put(reply)
    return head.response(ACCEPTED, headers=b"")
