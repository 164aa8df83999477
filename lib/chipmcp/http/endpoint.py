"""Turns an admitted request into a response."""

from .. import http
from ..base import memory
from ..base.port import ticks_ms
from ..core.dispatcher import handle
from .delivery import Delivery
from .head import OK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.dispatcher import Answer
    from ..hints import Pending
    from .connection import Connection
    from .head import Head


def respond(connection: "Connection", head: "Head", body: bytes) -> "bytes | Pending | None":
    """Return a whole response, a coroutine that sends one, or None when a writer task will."""
    server, session = connection.listener.server, head.session
    if session:
        head.session = session = server.sessions.get(session.key, session)
        session.since = ticks_ms()
    if not head.plain:
        return http.verbs.route(connection.listener, head)(connection, head, body)
    reply = handle(server, head, body)
    if not session and head.session:
        http.session_ids.announce(connection.listener, head)
    if type(reply) is bytes and len(reply) < memory.block_size and not head.rejected:
        return head.response(OK, reply)
    return deliver(connection, head, reply)


def deliver(connection: "Connection", head: "Head", reply: "Answer") -> "bytes | Pending | None":
    if reply is None:
        return head.response(b"202 Accepted", headers=b"")
    if isinstance(reply, (bytes, list)):
        return http.sending.message(connection, reply)
    Delivery(connection, reply)
    return None
