"""What each verb and path means."""

from ..dispatcher import handle
from ..outbox import Outbox
from ..port import ticks_ms
from ..sessions import VERSIONS, Session, new_key
from ..stateless import VERSION
from .connection import ACCEPTED, OK, response
from .delivery import Delivery, priming_event
from .head import HttpError, bad_request, too_large
from .session_ids import SessionIds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..server import Server
    from .connection import Connection
    from .guard import Guard
    from .head import Head

_NOT_FOUND = b"404 Not Found"
_UNAVAILABLE = b"503 Service Unavailable"
_VERBS = b"GET, POST, DELETE, OPTIONS"


class Endpoint:
    pages: "dict[bytes, Any]" = {}
    upgrade: "Any" = None  # takes over a connection that asks for WebSocket

    def __init__(self, server: "Server", guard: "Guard", path: str) -> None:
        self.server = server
        self.guard = guard
        self.sse_path = path.encode() + b"_sse"
        self.paths = (b"/mcp", path.encode(), self.sse_path)
        self.ids = SessionIds(guard.digest + server.name.encode())

    def admit(self, connection: "Connection", head: "Head") -> bool:
        """Decide all that the head alone can. True if that holds for its repeats too."""
        self.guard.check_site(head)
        fields, verb = head.fields, head.verb
        if head.path not in self.paths:
            head.path = head.path[:-1] if head.path[:-1] in self.paths else head.path
        if verb == b"OPTIONS" or head.path not in self.paths:
            if head.path not in self.paths and not (verb == b"GET" and head.path in self.pages):
                raise HttpError(_NOT_FOUND, "Nothing is here. The MCP endpoint is /mcp")
            if head.length != 0:
                raise bad_request("Unexpected body")
            return False
        self.guard.check_token(head)
        if verb == b"POST":
            if (
                not fields.get(b"content-type", b"application/json")
                .lower()
                .startswith(b"application/json")
            ):
                raise HttpError(
                    b"415 Unsupported Media Type", "Send Content-Type: application/json"
                )
        elif verb not in (b"GET", b"DELETE"):
            raise _not_allowed("POST a JSON-RPC message")
        if (head.length or 0) > self.server.limits.body:
            raise too_large("body", self.server.limits.body)
        if version := fields.get(b"mcp-protocol-version"):
            head.version = version.decode() if max(version) < 127 else "?"
        if head.version != VERSION:
            self._join_session(head)
        head.portable = head.path == b"/mcp"
        head.streams = b"text/event-stream" in fields.get(b"accept", b"").lower()
        connection.listener.admit(connection, head)
        return verb == b"POST"

    def _join_session(self, head: "Head") -> None:
        session_id = head.fields.get(b"mcp-session-id")
        if head.query and not session_id:
            session_id = head.query.partition(b"session_id=")[2].partition(b"&")[0]
        if session_id:
            head.session, head.session_id = self.ids.read(session_id), session_id
            if not head.session:
                raise HttpError(_NOT_FOUND, "The session is unknown or has ended")

    def respond(self, connection: "Connection", head: "Head", body: bytes) -> "Any":
        """Return a whole response, a coroutine that sends one, or None when a writer will."""
        server = self.server
        if head.session:
            head.session = session = server.audiences.get(head.session.key, head.session)
            session.since = ticks_ms()
        if head.verb != b"POST":
            return self._respond_to_other(connection, head)
        if head.session and head.path == self.sse_path:
            return self._post_to_stream(head, body)
        listens = (
            head.version == VERSION and head.fields.get(b"mcp-method") == b"subscriptions/listen"
        )
        if listens and not self.has_stream_room(connection):
            raise HttpError(_UNAVAILABLE, self.no_stream_room())
        reply = handle(server, head, body)
        if head.session and not head.session_id:
            self._announce_session(head, head.session)
        if type(reply) is bytes:
            return response(head, head.status() if head.rejected else OK, reply)
        if reply is None:
            return response(head, ACCEPTED, headers=b"")
        if not isinstance(reply, Outbox):
            return connection.send_message(OK, reply)
        Delivery(connection, reply)
        connection.standing = listens
        return None

    def _announce_session(self, head: "Head", session: Session) -> None:
        head.session_id = head.session_id or self.ids.write(session)
        head.extra += b"MCP-Session-Id: %s\r\n" % head.session_id
        head.before = b""  # the same head again would be another client's

    def _post_to_stream(self, head: "Head", body: bytes) -> bytes:
        """The SSE-only transport: whatever comes of a POST goes to the session's stream."""
        stream = head.outbox = head.session and head.session.stream
        if not stream:
            raise HttpError(_NOT_FOUND, "The session has no stream. Open one with GET")
        if stream.full() and stream.count - stream.cursor > 1:
            raise HttpError(_UNAVAILABLE, "Unread replies fill the limit on queued_bytes")
        head.streams, head.crowded = True, False
        reply = handle(self.server, head, body)
        if reply and not isinstance(reply, Outbox):
            stream.put(reply)
        return response(head, ACCEPTED, headers=b"")

    def _respond_to_other(self, connection: "Connection", head: "Head") -> "Any":
        if head.path not in self.paths:
            return self.pages[head.path].send(connection, head)
        if head.verb == b"OPTIONS":
            return response(head, OK, headers=self._preflight())
        if self.upgrade and head.fields.get(b"upgrade", b"").lower() == b"websocket":
            return self.upgrade(connection, head)
        if head.version == VERSION:
            raise _not_allowed("Revision %s has only POST" % VERSION)
        if head.version not in VERSIONS and head.version:
            raise bad_request("Unsupported MCP-Protocol-Version")
        if head.verb == b"GET":
            return self._open_stream(connection, head)
        if not head.session:
            raise bad_request("DELETE needs MCP-Session-Id")
        self.ids.end(head.session)
        head.session.end(self.server)
        for other in connection.listener.connections:
            if other.head:
                other.head.before = b""  # so that its session id is checked again
        return response(head, OK, headers=b"")

    def _preflight(self) -> bytes:
        names = [
            b"Authorization, Content-Type, Last-Event-ID, MCP-Protocol-Version, MCP-Session-Id"
        ]
        names += [b"Mcp-Method, Mcp-Name"]
        names += [header for tool in self.server.tools.entries for header, _ in tool.mirrored]
        return (
            b"Access-Control-Allow-Methods: %s\r\nAccess-Control-Allow-Headers: %s\r\n"
            b"Access-Control-Max-Age: 600\r\n" % (_VERBS, b", ".join(names))
        )

    def _open_stream(self, connection: "Connection", head: "Head") -> None:
        if not head.streams:
            raise _not_allowed("POST a JSON-RPC message, or GET with Accept: text/event-stream")
        session = head.session or Session()
        last = head.fields.get(b"last-event-id", b"").split(b"-") + [b""]
        named = [outbox for outbox in session.outboxes() if outbox.name == last[0]]
        if last[0].startswith(b"call") and not named:
            raise bad_request("That stream can no longer be resumed")
        outbox = named[0] if named else session.stream or Outbox(self.server.limits, True)
        if outbox.reader:  # its client is back, so the old connection is dead
            outbox.reader.connection.drop()
        if outbox.standing and not self.has_stream_room(connection):
            raise _not_allowed(self.no_stream_room())
        if named and last[1].isdigit():
            outbox.cursor = min(int(last[1][:9]), outbox.count)
        head.session = session = session.keep(self.server)
        if not outbox.name:
            outbox.name, session.stream = new_key(4).encode(), outbox
        self._announce_session(head, session)
        data = b"data: \n" if (head.version or session.version) == VERSIONS[0] else b""
        if head.path == self.sse_path:
            data = b"event: endpoint\ndata: %s?session_id=%s\n" % (head.path, head.session_id)
        Delivery(connection, outbox, priming_event(outbox, data))
        connection.standing = outbox.standing

    def has_stream_room(self, connection: "Connection") -> bool:
        crowded = connection.head.crowded
        return not crowded and connection.listener.streams() < self.server.limits.streams

    def no_stream_room(self) -> str:
        return "The limit on streams (%d) is reached" % self.server.limits.streams


def _not_allowed(reason: str) -> HttpError:
    return HttpError(b"405 Method Not Allowed", reason, b"Allow: %s\r\n" % _VERBS)
