"""Everything on an endpoint but a plain POST: streams, DELETE, preflights, pages and upgrades."""

import os

from .. import overlays
from ..dispatcher import handle
from ..http.endpoint import deliver
from ..http.head import ACCEPTED, OK
from ..stateless import HANDSHAKE_VERSIONS, VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..http.connection import Connection
    from ..http.delivery import Delivery
    from ..http.head import Head
    from ..outbox import Outbox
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
            else _listen(connection, head, body)
        )
    if listener.upgrade and head.headers.get(b"upgrade", b"").lower() == b"websocket":
        return listener.upgrade(connection, head)
    if head.version == VERSION or not listener.server.live or verb not in (b"GET", b"DELETE"):
        raise overlays.http_refusal.not_allowed("POST a JSON-RPC message")
    if head.version not in HANDSHAKE_VERSIONS:
        raise overlays.http_refusal.bad_request("Unsupported MCP-Protocol-Version")
    if verb == b"GET":
        return _open_stream(connection, head)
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


def stream_shortage(connection: "Connection") -> "str | None":
    """Why the connection cannot take one of the places for streams, if so."""
    listener = connection.listener
    limit = listener.server.limits.streams
    if connection.head.crowded or sum(each.standing for each in listener.connections) >= limit:
        return "The limit on streams (%d) or on connections is reached" % limit
    return None


def _listen(connection: "Connection", head: "Head", body: bytes) -> "Any":
    if shortage := stream_shortage(connection):
        raise overlays.http_refusal.unavailable(shortage)
    response = deliver(connection, head, handle(connection.listener.server, head, body))
    connection.standing = response is None
    return response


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


def _open_stream(connection: "Connection", head: "Head") -> None:
    from ..http.delivery import Delivery
    from ..outbox import Outbox
    from ..sessions import Session

    listener = connection.listener
    if not head.streams:
        raise overlays.http_refusal.not_allowed("POST, or GET with Accept: text/event-stream")
    session = head.session or Session()
    last = head.headers.get(b"last-event-id", b"").split(b"-") + [b""]
    named = [outbox for outbox in session.outboxes() if outbox.name == last[0]]
    if last[0].startswith(b"call") and not named:
        raise overlays.http_refusal.bad_request("That stream can no longer be resumed")
    outbox = named[0] if named else session.stream or Outbox(listener.server.limits, True)
    if outbox.reader:  # its client is back, so the old connection is dead
        outbox.reader.connection.drop()
    if outbox.standing and (shortage := stream_shortage(connection)):
        raise overlays.http_refusal.not_allowed(shortage)
    if named and last[1].isdigit():
        outbox.cursor = min(int(last[1][:9]), outbox.count)
    head.session = session = overlays.sessions.keep(listener.server, session)
    if not outbox.name:
        outbox.name, session.stream = _random(4), outbox
    overlays.session_ids.announce(listener, head)
    fields = b"data: \n" if (head.version or session.version) == HANDSHAKE_VERSIONS[0] else b""
    if head.path == listener.paths[2]:
        fields = b"event: endpoint\ndata: %s?session_id=%s\n" % (head.path, head.session_id)
    Delivery(connection, outbox, _priming(outbox, fields))
    connection.standing = outbox.standing


def make_resumable(delivery: "Delivery") -> bytes:
    """Keep a POST's stream with its session. Return the event that tells the client so."""
    delivery.session = session = overlays.sessions.keep(delivery.server, delivery.session)
    delivery.outbox.name = b"call" + _random(4)
    abandoned = [outbox for outbox in session.resumable if not outbox.reader][:-1]
    session.resumable = [each for each in session.resumable if each not in abandoned]
    session.resumable.append(delivery.outbox)
    # Clients of older revisions take an event with empty data for a broken message.
    return (
        _priming(delivery.outbox, b"data: \n") if session.version == HANDSHAKE_VERSIONS[0] else b""
    )


def _priming(outbox: "Outbox", fields: bytes) -> bytes:
    """An event that gives the client an id to resume from. A random tail keeps that id unique."""
    return b"id: %s-%d-%s\nretry: 1000\n%s\n" % (outbox.name, outbox.cursor, _random(2), fields)


def _random(size: int) -> bytes:
    return os.urandom(size).hex().encode()
