"""JSON-RPC 2.0: opens the envelope, picks the era and calls the method. It knows no transport."""

from builtins import bytes, dict, type

from . import overlays, stateless
from .shortcut import open_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Message
    from .outbox import Outbox
    from .request import Peer
    from .server import Server


def handle(server: "Server", peer: "Peer", data: bytes) -> "Message | Outbox | None":
    """Act on one message. Return its reply, the outbox where that will appear, or None."""
    if opened := open_request(data, server.limits.nesting):
        return dispatch(server, peer, peer.outbox, opened)
    return overlays.envelope.handle(server, peer, data)


def dispatch(
    server: "Server", peer: "Peer", outbox: "Any", opened: "tuple[Any, str, Any]"
) -> "Message | Outbox | None":
    request_id, method, params = opened
    try:
        request = server.context(server, peer, request_id, method, params)
        if outbox:
            request.outbox = outbox
        if type(params) is not dict:
            raise overlays.failures.invalid_param(request, "")
        if "_meta" in params or peer.version not in stateless.HANDSHAKE_VERSIONS:
            stateless.admit(request)
            if params.get("requestState") is not None and request.modern:
                return overlays.questions.resume(request)
        outcome = (server.methods.get(method) or overlays.envelope.route)(request)
        kind = type(outcome)
        if kind is not bytes and kind is not list and hasattr(outcome, "send"):
            from . import calls

            calls.start(request, outcome)
            return calls.outbox_of(request)
        return request.reply(outcome)
    except Exception as error:
        return overlays.failures.reply(peer, request_id, error)
