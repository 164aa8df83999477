"""Routes everything but a plain POST: streams, DELETE, preflights, pages and upgrades."""

from .. import core, http, revisions
from ..core.dispatcher import handle
from .head import OK, bad_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Handler
    from .connection import Connection
    from .head import Head
    from .listener import Listener

PAGEABLE = True


def route(listener: "Listener", head: "Head") -> "Handler":
    """The function that answers. It takes the connection, the head and the body."""
    verb = head.verb
    if head.path not in listener.paths:
        page = listener.pages.get(head.path)
        return page if callable(page) else http.sending.page
    if verb == b"OPTIONS":
        return _preflight
    if verb == b"POST":
        return _post_to_stream
    if listener.upgrade and head.headers.get(b"upgrade", b"").lower() == b"websocket":
        return listener.upgrade
    if verb not in (b"GET", b"DELETE") or not revisions.has_sessions(head.version):
        raise http.refusals.not_allowed("POST a JSON-RPC message")
    if head.version not in revisions.WITH_SESSIONS:
        raise bad_request("Unsupported MCP-Protocol-Version")
    return http.streams.open_stream if verb == b"GET" else _end_session


def _end_session(connection: "Connection", head: "Head", body: bytes) -> bytes:
    listener = connection.listener
    if not head.session:
        raise bad_request("DELETE needs MCP-Session-Id")
    http.session_ids.revoke(listener, head.session)
    reason = "Its session was ended, so the call was stopped."
    core.roster.end(listener.server, head.session, reason)
    return head.response(OK, headers=b"")


def _preflight(connection: "Connection", head: "Head", body: bytes) -> bytes:
    names = [b"Authorization, Content-Type, Last-Event-ID, MCP-Protocol-Version, MCP-Session-Id"]
    for tool in connection.listener.server.tools.by_name.values():
        names += [header for header, _ in tool.mirrored]
    headers = (
        b"Access-Control-Allow-Methods: GET, POST, DELETE\r\nAccess-Control-Max-Age: 600\r\n"
        b"Access-Control-Allow-Headers: %s, Mcp-Method, Mcp-Name\r\n" % b", ".join(names)
    )
    return head.response(OK, headers=headers)


def _post_to_stream(connection: "Connection", head: "Head", body: bytes) -> bytes:
    """The SSE-only transport: whatever comes of a POST goes to the session's stream."""
    stream = head.outbox = head.session.stream if head.session else None
    if not stream:
        raise http.refusals.not_found("The session has no stream. Open one with GET")
    if stream.full() and stream.count - stream.cursor > 1:
        raise http.refusals.unavailable("Unread replies fill the limit on queued_bytes")
    head.streams, head.crowded = True, False
    reply = handle(connection.listener.server, head, body)
    if isinstance(reply, (bytes, list)):
        stream.put(reply)
    return head.response(b"202 Accepted", headers=b"")
