"""Turns an admitted request into a response."""

from .. import overlays
from ..dispatcher import handle
from ..port import ticks_ms
from .head import ACCEPTED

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
    if head.session and not session:
        overlays.session_ids.announce(connection.listener, head)
    return deliver(connection, head, reply)


def deliver(connection: "Connection", head: "Head", reply: "Any") -> "Any":
    if type(reply) is bytes and len(reply) < 2048:
        return head.response(head.status(), reply)
    if reply is None:
        return head.response(ACCEPTED, headers=b"")
    if isinstance(reply, (bytes, list)):
        return connection.send_message(reply)
    from .delivery import Delivery

    Delivery(connection, reply)
    return None
