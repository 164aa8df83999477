"""JSON-RPC 2.0: checks the envelope, picks the era and calls the method. It knows no transport."""

from . import stateless
from .batch import Batch
from .decoding import decode
from .errors import INVALID_PARAMS, METHOD_NOT_FOUND, McpError, Rejection, invalid_request
from .outbox import Outbox
from .request import Request, error_reply
from .sessions import VERSIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Json, Message
    from .peer import Peer
    from .server import Server


def handle(server: "Server", peer: "Peer", data: bytes) -> "Message | Outbox | None":
    """Act on one message. Return its reply, the outbox where that will appear, or None."""
    try:
        message = decode(data, server.limits.nesting)
        if type(message) is list:
            return Batch(server, peer).run(message, dispatch)
    except Exception as error:
        return error_reply(None, error, peer)
    return dispatch(server, peer, message, peer.outbox)


def dispatch(
    server: "Server", peer: "Peer", message: "Any", outbox: "Any"
) -> "Message | Outbox | None":
    request_id = None
    try:
        if type(message) is not dict:
            raise invalid_request("a message must be an object")
        given = message.get("id")
        if type(given) in (int, str) or (type(given) is float and given - given == 0):
            request_id = given
        if message.get("jsonrpc") != "2.0":
            raise invalid_request('jsonrpc must be "2.0"')
        method = message.get("method")
        if type(method) is not str or request_id is None:
            return _accept(server, peer, message)
        params = message.get("params")
        request = server.context(server, peer, request_id, method, {} if params is None else params)
        if outbox:
            request.outbox = outbox
        outcome = _route(request)
        kind = type(outcome)
        if kind is not bytes and kind is not list:
            if hasattr(outcome, "send"):
                request.start(outcome)
                return request.open()
            if outcome is request.outbox:
                return outcome
        return request.reply(outcome)
    except Exception as error:
        return error_reply(request_id, error, peer)


def _route(request: Request) -> "Any":
    server, method, params = request.server, request.method, request.params
    if type(params) is not dict:
        raise McpError(INVALID_PARAMS, "Invalid params", {"method": method, "expected": "params"})
    announced = request.peer.version
    if "_meta" in params or (announced and announced not in VERSIONS):
        stateless.admit(request)
    modern = request.modern
    function = server.methods.get(method) or server.era_methods[modern].get(method)
    if not function:
        error = Rejection if modern else McpError
        raise error(METHOD_NOT_FOUND, "Method not found", {"method": method[:100]})
    if modern and params.get("requestState") is not None:
        if not server.questions:
            raise request.invalid("requestState")
        return server.questions.resume(request)
    return function(request)


def _accept(server: "Server", peer: "Peer", message: "Json") -> None:
    """Take a message that gets no reply: a notification, or the answer to a question."""
    method, params = message.get("method"), message.get("params")
    if method is None and ("result" in message or "error" in message):
        if server.questions:
            server.questions.answer(peer, message)
    elif type(method) is not str:
        raise invalid_request("method must be a string")
    elif "id" in message:
        raise invalid_request("id must be a string or a number")
    elif method == "notifications/cancelled" and type(params) is dict and peer.session:
        for request in list(server.calls):
            if request.outbox and request.request_id == params.get("requestId"):
                if request.peer.session and request.peer.session.key == peer.session.key:
                    request.cancel()


def hang_up(server: "Server", outbox: Outbox) -> None:
    """Tell the dispatcher that the client who read an outbox has gone."""
    for request in list(server.calls):
        # Before 2026-07-28 a broken stream cancels nothing, since the client may resume it.
        if request.outbox is outbox and (request.modern or (outbox.standing and not outbox.name)):
            request.cancel()
