"""The dispatcher's less travelled roads: other methods, other eras, and messages with no reply."""

from .. import overlays
from ..codec import encode
from ..request import OPENING
from ..stateless import CAPABILITIES, HANDSHAKE_VERSIONS, PROTOCOL_VERSION, VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Handler
    from ..request import Peer, Request
    from ..server import Server

# By the first word of a method: the overlay that has it.
_ALWAYS = {"initialize": "handshake", "server": "handshake", "ping": "handshake"}
_STREAMED = {"logging": "reports", "subscriptions": "listen"}


def find_method(request: "Request") -> "Handler":
    """A method that an overlay has. Its tables hold the older era's methods, then 2026's."""
    server, family = request.server, request.method.partition("/")[0]
    name = _ALWAYS.get(family) or (server.live and _STREAMED.get(family))
    if name or family in server.features:
        if (
            function := getattr(overlays, name or family)
            .METHODS[request.modern]
            .get(request.method)
        ):
            return function
    raise overlays.failures.unknown_method(request)


def require_older_era(request: "Request") -> None:
    """Raise unless a request that lacks 2026-07-28's metadata can do without it."""
    meta = request.params.get("_meta")
    if type(meta) is not dict:
        meta = request.params["_meta"] = {}
    stated, announced = meta.get(PROTOCOL_VERSION), request.peer.version
    if stated is None and request.method == "initialize":
        return
    if type(stated) is str and announced not in (stated, None):
        raise overlays.failures.rejection(-32020, "The version differs from the header's")
    version = announced if stated is None else stated
    if version in HANDSHAKE_VERSIONS:
        return
    if type(version) is str and version != VERSION:
        data = {"supported": (VERSION,) + HANDSHAKE_VERSIONS[:-1], "requested": version[:40]}
        raise overlays.failures.rejection(-32022, "Unsupported protocol version", data)
    missing = CAPABILITIES if stated == VERSION else PROTOCOL_VERSION
    error = overlays.failures.invalid_param(request, "_meta." + missing)
    error.rejects = True
    raise error


def accept(server: "Server", peer: "Peer", message: "Any") -> None:
    """Take a notification, or the answer to a question. Anything else is invalid."""
    if type(message) is not dict or message.get("jsonrpc") != "2.0":
        raise overlays.failures.invalid_request('a message must be an object with jsonrpc "2.0"')
    method, params = message.get("method"), message.get("params")
    if method is None and ("result" in message or "error" in message):
        if server.questions:
            overlays.answers.answer(server, peer, message)
    elif type(method) is not str:
        raise overlays.failures.invalid_request("method must be a string")
    elif "id" in message:
        raise overlays.failures.invalid_request("id must be a string or a number")
    elif method == "notifications/cancelled" and type(params) is dict and peer.session:
        for call in overlays.sessions.calls_of(server, peer.session):
            if call.outbox and call.request_id == params.get("requestId"):
                from ..calls import cancel

                cancel(call)


def reply(request: "Request", outcome: "Any") -> bytes:
    """The response for a dict or an exception."""
    if isinstance(outcome, Exception):
        return overlays.failures.reply(request.peer, request.request_id, outcome)
    if request.modern:  # it may bring a resultType or _meta of its own
        meta = dict(request.server.meta)
        meta.update(outcome.get("_meta", ()))
        outcome = dict(outcome, _meta=meta)
        outcome.setdefault("resultType", "complete")
    return b"".join((OPENING, encode(request.request_id), b',"result":', encode(outcome), b"}"))
