"""JSON-RPC 2.0: opens the envelope, picks the era and calls the method. It knows no transport."""

from builtins import bytes, dict, type

from . import heap, overlays, stateless
from .codec import LONG, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Message
    from .outbox import Outbox
    from .request import Peer
    from .server import Server


def handle(server: "Server", peer: "Peer", data: bytes) -> "Message | Outbox | None":
    """Act on one message. Return its reply, the outbox where that will appear, or None."""
    limits = server.limits
    try:
        opened = not heap.tight and overlays.shortcut.open_request(data, limits.nesting)
        if not opened and len(data) > LONG:
            server.make_room()
        message = opened or decode(data, limits.nesting, limits.batch)
    except Exception as error:
        return overlays.failures.undecoded(peer, data, error)
    if opened:
        return dispatch(server, peer, peer.outbox, opened)
    if type(message) is list:
        return overlays.batch.run(server, peer, message)
    return act(server, peer, peer.outbox, message)


def act(server: "Server", peer: "Peer", outbox: "Any", message: "Any") -> "Message | Outbox | None":
    get = message.get if type(message) is dict else {}.get
    request_id, method, params = get("id"), get("method"), get("params")
    if type(request_id) not in (int, str) and not (
        type(request_id) is float and request_id * 0 == 0
    ):
        request_id = None
    if request_id is not None and type(method) is str and get("jsonrpc") == "2.0":
        return dispatch(
            server, peer, outbox, (request_id, method, {} if params is None else params)
        )
    try:
        return overlays.envelope.accept(server, peer, message)
    except Exception as error:
        return overlays.failures.reply(peer, request_id, error)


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
                return overlays.answers.resume(request)
        outcome = (server.methods.get(method) or overlays.envelope.find_method(request))(request)
        kind = type(outcome)
        if kind is not bytes and kind is not list and hasattr(outcome, "send"):
            from . import calls

            calls.start(request, outcome)
            return calls.outbox_of(request)
        return request.reply(outcome)
    except Exception as error:
        return overlays.failures.reply(peer, request_id, error)
