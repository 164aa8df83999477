"""Opens and resumes event streams, within the limit on streams."""

import os

from .. import core, http, revisions
from ..base import memory
from ..core.outbox import Outbox
from ..core.session import Session
from .delivery import Delivery
from .head import bad_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .connection import Connection
    from .head import Head

PAGEABLE = True


def shortage(connection: "Connection") -> "str | None":
    """Why the connection cannot take one of the places for streams, if so."""
    listener = connection.listener
    limit = listener.server.limits.streams
    if connection.head.crowded or sum(each.standing for each in listener.connections) >= limit:
        return "The limit on streams (%d) or on connections is reached" % limit
    if not memory.has_room(3 * memory.MODULE, True):  # for it, and for requests beside it
        return "There is not enough free memory for another stream"
    return None


def reserve(connection: "Connection", head: "Head") -> None:
    """For a POST whose response will stay open."""
    if reason := shortage(connection):
        raise http.refusals.unavailable(reason)
    head.listens, head.text = True, b""


def open_stream(connection: "Connection", head: "Head", body: bytes) -> None:
    """A GET: it opens the session's own stream, or resumes the one that Last-Event-ID names."""
    listener = connection.listener
    if not head.streams:
        raise http.refusals.not_allowed("POST, or GET with Accept: text/event-stream")
    # An SSE-only client begins with a GET that says nothing of itself.
    is_first = head.path == b"/mcp" and not (head.session or head.version)
    session = head.session = head.session or Session()
    name, _, number = head.headers.get(b"last-event-id", b"").partition(b"-")
    named = [outbox for outbox in session.outboxes() if outbox.name == name]
    if name.startswith(b"call") and not named:
        raise bad_request("That stream can no longer be resumed")
    outbox = named[0] if named else session.stream or Outbox(listener.server.limits, True)
    if outbox.reader:  # its client is back, so the old connection is dead
        outbox.reader.connection.drop()
    if outbox.standing and (reason := shortage(connection)):
        raise http.refusals.not_allowed(reason)
    if named and (number := number.partition(b"-")[0]).isdigit():
        outbox.cursor = min(int(number[:9]), outbox.count)
    core.roster.keep(listener.server, head)
    if not outbox.name:
        outbox.name, session.stream = _random(4), outbox
    http.session_ids.announce(listener, head)
    if is_first or head.path == listener.sse_path:
        ending = b"event: endpoint\ndata: %s?session_id=%s\n\n" % (head.path, head.session_id)
    else:  # older clients skip an event that has a name of its own
        ending = b"data: \n\n" if revisions.takes_empty_events(head) else b"event: open\n\n"
    Delivery(connection, outbox, _priming(outbox) + ending)


def make_resumable(connection: "Connection", outbox: Outbox) -> bytes:
    """Keep a POST's stream with its session. Return the event that tells the client so."""
    session = core.roster.keep(connection.listener.server, connection.head)
    assert session
    outbox.name = b"call" + _random(4)
    abandoned = [each for each in session.resumable if not each.reader][:-1]
    session.resumable = [each for each in session.resumable if each not in abandoned] + [outbox]
    return (
        _priming(outbox) + b"data: \n\n" if revisions.takes_empty_events(connection.head) else b""
    )


def _priming(outbox: Outbox) -> bytes:
    """Fields that give the client an id to resume from. A random tail keeps that id unique."""
    return b"id: %s-%d-%s\nretry: 1000\n" % (outbox.name, outbox.cursor, _random(2))


def _random(size: int) -> bytes:
    return os.urandom(size).hex().encode()
