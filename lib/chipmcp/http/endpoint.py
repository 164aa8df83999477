"""Turns an admitted request into a response."""

from builtins import bytes, len, type

from .. import overlays
from ..codec import BLOCK, as_parts
from ..dispatcher import handle
from ..port import ticks_ms
from .head import ACCEPTED, JSON, OK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from .connection import Connection
    from .head import Head


def respond(connection: "Connection", head: "Head", body: bytes) -> "Any":
    """Return a whole response, a coroutine that sends one, or None when a writer task will."""
    server, session = connection.listener.server, head.session
    if session:
        head.session = session = server.sessions.get(session.key, session)
        session.since = ticks_ms()
    if not head.plain:
        return overlays.http_verbs.respond(connection, head, body)
    reply = handle(server, head, body)
    if not session and head.session:
        overlays.session_ids.announce(connection.listener, head)
    if type(reply) is bytes and len(reply) < 2 * BLOCK and not head.rejected:
        return head.response(OK, reply)
    return deliver(connection, head, reply)


def deliver(connection: "Connection", head: "Head", reply: "Any") -> "Any":
    if reply is None:
        return head.response(ACCEPTED, headers=b"")
    if type(reply) is list or type(reply) is bytes:
        try:
            parts: "Any" = as_parts(reply)
            if (size := sum(map(len, parts))) < 2 * BLOCK:
                response = b"".join([head.response(head.status(), b"", JSON, size)] + parts)
                head.rejected = 0
                return response
        except (TypeError, MemoryError):  # a part is made as it is sent, or no gap is that large
            pass
        return overlays.http_sending.send_message(connection, reply)
    try:
        from .delivery import Delivery

        Delivery(connection, reply)
    except MemoryError:
        from ..calls import hang_up

        hang_up(connection.listener.server, reply)
        raise
    return None
