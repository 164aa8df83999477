"""JSON-RPC 2.0: takes a message, and calls its method. It knows no transport and no MCP method.

A plain handler's reply is returned at once, with no task, timer or queue. An async handler gets a
task, and the caller gets the outbox in which its messages will appear.
"""

from .. import core
from ..base import memory
from ..base.codec import decode
from . import calls
from .request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Message, RequestId
    from ..server import Server
    from .outbox import Outbox
    from .request import Peer

    Answer = Message | Outbox | None


def handle(server: "Server", peer: "Peer", data: bytes) -> "Answer":
    """Act on one message. Return its reply, the outbox where that will appear, or None."""
    server.heard += 1
    nesting = server.limits.nesting
    if memory.is_short:
        server.let_go(peer)
    elif opened := core.envelope.open_usual(data, nesting):
        return _call(server, peer, peer.outbox, opened[0], opened[1], opened[2])
    try:
        message = decode(data, nesting)
    except Exception as error:
        return core.failures.reply(peer, core.failures.id_in(data, error), error)
    if type(message) is list:
        return core.batch.run(server, peer, message)
    return act(server, peer, peer.outbox, message)


def act(server: "Server", peer: "Peer", outbox: "Outbox | None", message: "Any") -> "Answer":
    """Act on a request, a notification or a response."""
    if type(message) is not dict:
        message = {}
    request_id, method = message.get("id"), message.get("method")
    is_finite = type(request_id) is float and request_id * 0 == 0
    if not (is_finite or type(request_id) in (int, str)):
        request_id = None
    is_response = method is None and ("result" in message or "error" in message)
    if message.get("jsonrpc") == "2.0" and (is_response or type(method) is str):
        if is_response or "id" not in message:
            return server.hear(peer, message)
        if request_id is not None:
            return _call(server, peer, outbox, request_id, message["method"], message.get("params"))
    return core.failures.reply(peer, request_id, core.failures.malformed(message))


def _call(
    server: "Server",
    peer: "Peer",
    outbox: "Outbox | None",
    request_id: "RequestId",
    method: str,
    params: "Any",
) -> "Answer":
    request = Request(server, peer, request_id, method, params)
    if outbox:
        request.outbox = outbox
    try:
        if type(params) is not dict:
            if params is not None and params != []:  # which is how PHP writes an empty object
                raise core.failures.invalid_param(request, "")
            request.params = {}
        answer = server.route(request)
        if memory.is_short:
            memory.next_step()
        outcome = answer(request)
        if type(outcome) is not bytes and type(outcome) is not list:
            if hasattr(outcome, "send"):
                calls.start(request, outcome)
                return calls.outbox_of(request)
            if outcome is None:  # the method has handed its outbox to a waiting handler
                return request.outbox
        return request.reply(outcome)
    except Exception as error:
        return core.failures.reply(peer, request_id, error)
