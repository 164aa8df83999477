"""Opens and resumes event streams, within the limit on streams."""

import os

from .. import overlays
from ..dispatcher import handle
from ..http.endpoint import deliver
from ..stateless import HANDSHAKE_VERSIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from ..http.connection import Connection
    from ..http.delivery import Delivery
    from ..http.head import Head
    from ..outbox import Outbox


def stream_shortage(connection: "Connection") -> "str | None":
    """Why the connection cannot take one of the places for streams, if so."""
    listener = connection.listener
    limit = listener.server.limits.streams
    if connection.head.crowded or sum(each.standing for each in listener.connections) >= limit:
        return "The limit on streams (%d) or on connections is reached" % limit
    return None


def listen(connection: "Connection", head: "Head", body: bytes) -> "Any":
    if shortage := stream_shortage(connection):
        raise overlays.http_refusal.unavailable(shortage)
    response = deliver(connection, head, handle(connection.listener.server, head, body))
    connection.standing = response is None
    return response


def open_stream(connection: "Connection", head: "Head") -> None:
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
