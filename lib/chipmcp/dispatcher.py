"""JSON-RPC 2.0: checks the envelope, picks the era and calls the method. It knows no transport."""

from . import overlays, stateless
from .codec import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Message
    from .outbox import Outbox
    from .request import Peer
    from .server import Server


def handle(server: "Server", peer: "Peer", data: bytes) -> "Message | Outbox | None":
    """Act on one message. Return its reply, the outbox where that will appear, or None."""
    try:
        message = decode(data, server.limits.nesting)
        if type(message) is list:
            return overlays.batch.run(server, peer, message)
    except Exception as error:
        return overlays.failures.reply(peer, None, error)
    return dispatch(server, peer, message, peer.outbox)


def dispatch(
    server: "Server", peer: "Peer", message: "Any", outbox: "Any"
) -> "Message | Outbox | None":
    request_id = None
    try:
        if type(message) is dict:
            given, method = message.get("id"), message.get("method")
            kind = type(given)
            if kind is int or kind is str or (kind is float and given - given == 0):
                request_id = given
        if request_id is None or type(method) is not str or message.get("jsonrpc") != "2.0":
            return overlays.envelope.accept(server, peer, message)
        params = message.get("params")
        request = server.context(server, peer, request_id, method, {} if params is None else params)
        if outbox:
            request.outbox = outbox
        if type(request.params) is not dict:
            raise overlays.failures.invalid_param(request, "")
        if "_meta" in request.params or peer.version not in stateless.HANDSHAKE_VERSIONS:
            stateless.admit(request)
        if request.modern and params.get("requestState") is not None:
            return overlays.questions.resume(request)
        outcome = (server.methods.get(method) or overlays.envelope.route)(request)
        if type(outcome) is not bytes and hasattr(outcome, "send"):
            from . import calls

            calls.start(request, outcome)
            return calls.outbox_of(request)
        return request.reply(outcome)
    except Exception as error:
        return overlays.failures.reply(peer, request_id, error)
